using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Text;

namespace CurvedWorld
{
    public enum JsonKind { Null, Flag, Number, Text, List, Record }

    /// <summary>
    /// An immutable JSON value. Asking for what it is not throws <see cref="WorldFormatException"/>, naming the file and
    /// the key.
    /// </summary>
    public sealed class Json
    {
        /// <summary>The longest document.</summary>
        public const int MostBytes = 1 << 28;

        public readonly JsonKind Kind;
        // A number keeps its spelling, which world.json's checksum covers.
        readonly object value;
        readonly string file, key;

        internal Json(JsonKind kind, object value, string file, string key) =>
            (Kind, this.value, this.file, this.key) = (kind, value, file, key);

        /// <summary>Reads strict UTF-8 JSON. <paramref name="file"/> is for messages.</summary>
        public static Json Parse(byte[] utf8, string file) => new JsonParser(utf8, file).Document();

        public bool IsNull => Kind == JsonKind.Null;
        public bool Flag => (bool)As(JsonKind.Flag, "true or false");
        public string Text => (string)As(JsonKind.Text, "text");
        public IReadOnlyList<Json> Items => (List<Json>)As(JsonKind.List, "a list");
        public IReadOnlyDictionary<string, Json> Members => (Dictionary<string, Json>)As(JsonKind.Record, "a record");

        /// <summary>Always finite.</summary>
        public double Number =>
            double.TryParse((string)As(JsonKind.Number, "a number"), NumberStyles.Float, CultureInfo.InvariantCulture,
                out double number)
            && double.IsFinite(number) ? number : throw Not("a finite number");

        /// <summary>Always finite.</summary>
        public float Float => Math.Abs(Number) <= float.MaxValue ? (float)Number : throw Not("a number that fits 32 bits");

        public int Int => Within(int.MinValue, int.MaxValue);

        public Json this[string name] =>
            Members.TryGetValue(name, out Json member) ? member : throw Damaged($"\"{name}\" is missing from \"{key}\"");

        public Json this[int index] => index < Items.Count ? Items[index] : throw Not($"a list of over {index}");

        public bool Has(string name) => Members.ContainsKey(name);

        /// <summary>A member, or null where it is absent or JSON's null.</summary>
        public Json Optional(string name) => Members.TryGetValue(name, out Json member) && !member.IsNull ? member : null;

        /// <summary>A whole number from <paramref name="least"/> to <paramref name="most"/>.</summary>
        public int Within(int least, int most) => (int)Whole(least, most);

        /// <summary>Each item of a list, converted.</summary>
        public T[] ToArray<T>(Func<Json, T> convert) => Items.Select(convert).ToArray();

        /// <summary>As null, bool, long, double, string, List&lt;object&gt; or Dictionary&lt;string, object&gt;.</summary>
        public object ToPlain() => Kind switch
        {
            JsonKind.Number => long.TryParse((string)value, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture,
                out long whole) ? whole : (object)Number,
            JsonKind.List => Items.Select(item => item.ToPlain()).ToList(),
            JsonKind.Record => Members.ToDictionary(member => member.Key, member => member.Value.ToPlain()),
            _ => value,
        };

        /// <summary>The exception for a problem with the file that this came from.</summary>
        public WorldFormatException Damaged(string problem) => WorldFormatException.Damaged(file, problem);

        /// <summary>The value in ASCII, with sorted keys and no spaces, as world.json's checksum spells it.</summary>
        public override string ToString() => Spell(new StringBuilder()).ToString();

        internal uint Checksum => (uint)Whole(0, uint.MaxValue);
        internal double Positive => Float > 0 ? Number : throw Not("above zero");
        internal float Length => Float >= 0 ? Float : throw Not("zero or more");
        internal Vector2 Pair => new Vector2(Sized(2)[0].Float, this[1].Float);
        internal Vector3 Triple => new Vector3(Sized(3)[0].Float, this[1].Float, this[2].Float);
        internal Vector4 Quad => new Vector4(Sized(4)[0].Float, this[1].Float, this[2].Float, this[3].Float);
        internal Vector3 Point => Axes.ToUnity(Triple);

        internal Box Box
        {
            get
            {
                var box = new Box(Sized(2)[0].Point, this[1].Point);
                return box.IsSound ? box : throw Not("a minimum and a maximum");
            }
        }

        internal Json Record => Kind == JsonKind.Record ? this : throw Not("a record");

        internal int PowerOfTwo(int most) => (Within(1, most) & Int - 1) == 0 ? Int : throw Not("a power of two");

        internal Int2 Counts(int least, int most) => new Int2(Sized(2)[0].Within(least, most), this[1].Within(least, most));

        internal Int2 IndexIn(Grid grid) =>
            new Int2(Sized(2)[0].Within(0, grid.ChunkCounts.X - 1), this[1].Within(0, grid.ChunkCounts.Y - 1));

        internal Json Sized(int count) => Items.Count == count ? this : throw Not($"a list of {count}");

        internal T Read<T>(Func<Json, T> convert) => convert(this);

        /// <summary>The member of an enumeration that has this name, in any case.</summary>
        internal T Choice<T>() where T : struct, Enum =>
            Text.All(char.IsLetter) && Enum.TryParse(Text, true, out T choice)
                ? choice : throw Damaged($"the {key} \"{Text}\" is unknown");

        internal WorldFormatException Not(string expected) => Damaged($"\"{key}\" is not {expected}");

        object As(JsonKind kind, string expected) => Kind == kind ? value : throw Not(expected);

        long Whole(long least, long most)
        {
            double number = Number;
            return number >= least && number <= most && number == Math.Floor(number)
                ? (long)number : throw Not($"a whole number from {least} to {most}");
        }

        StringBuilder Spell(StringBuilder text)
        {
            switch (Kind)
            {
                case JsonKind.Text:
                    return Quote(text, Text);
                case JsonKind.List:
                    text.Append('[');
                    for (int i = 0; i < Items.Count; i++)
                        Items[i].Spell(i > 0 ? text.Append(',') : text);
                    return text.Append(']');
                case JsonKind.Record:
                    List<string> names = Members.Keys.ToList();
                    names.Sort(ByCodePoint);
                    text.Append('{');
                    for (int i = 0; i < names.Count; i++)
                        this[names[i]].Spell(Quote(i > 0 ? text.Append(',') : text, names[i]).Append(':'));
                    return text.Append('}');
                default:
                    return text.Append(value is bool flag ? flag ? "true" : "false" : value ?? "null");
            }
        }

        static StringBuilder Quote(StringBuilder text, string words)
        {
            text.Append('"');
            foreach (char letter in words)
            {
                int escape = letter == '/' ? -1 : JsonParser.Escaped.IndexOf(letter);
                if (escape >= 0)
                    text.Append('\\').Append(JsonParser.Escapes[escape]);
                else if (letter < ' ' || letter > '~')
                    text.Append("\\u").Append(((int)letter).ToString("x4"));
                else
                    text.Append(letter);
            }
            return text.Append('"');
        }

        static int ByCodePoint(string a, string b)
        {
            static int Rank(char letter) => char.IsSurrogate(letter) ? letter + 0x10000 : letter;
            for (int i = 0; i < a.Length && i < b.Length; i++)
                if (a[i] != b[i])
                    return Rank(a[i]) - Rank(b[i]);
            return a.Length - b.Length;
        }
    }
}
