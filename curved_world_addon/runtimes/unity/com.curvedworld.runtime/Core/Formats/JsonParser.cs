using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace CurvedWorld
{
    /// <summary>RFC 8259 and nothing more, but for a byte order mark. A key may not repeat.</summary>
    sealed class JsonParser
    {
        public const string Escapes = "\"\\/bfnrt", Escaped = "\"\\/\b\f\n\r\t";
        const int MostDepth = 128, MostValues = 1 << 24;

        readonly string text, file;
        readonly StringBuilder words = new StringBuilder();
        // Each key is held once, however many records have it.
        readonly Dictionary<string, string> keys = new Dictionary<string, string>();
        int at, values;

        public JsonParser(byte[] utf8, string file)
        {
            this.file = file;
            try
            {
                text = new UTF8Encoding(false, true).GetString(utf8);
            }
            catch (ArgumentException)
            {
                throw WorldFormatException.Damaged(file, "it is not UTF-8 text");
            }
        }

        char Next => at < text.Length ? text[at] : '\0';

        public Json Document()
        {
            Takes('\uFEFF');
            Json document = Value("the file", 0);
            SkipSpace();
            return at == text.Length ? document : throw Expected("the end");
        }

        Json Value(string key, int depth)
        {
            if (depth > MostDepth || ++values > MostValues)
                throw WorldFormatException.Damaged(file, $"its JSON is over {MostDepth} deep, or has over {MostValues} values");
            SkipSpace();
            (JsonKind kind, object value) = Next switch
            {
                '{' => (JsonKind.Record, Record(depth + 1)),
                '[' => (JsonKind.List, List(key, depth + 1)),
                '"' => (JsonKind.Text, Text()),
                't' => (JsonKind.Flag, Word("true", true)),
                'f' => (JsonKind.Flag, Word("false", false)),
                'n' => (JsonKind.Null, Word("null", null)),
                _ => (JsonKind.Number, (object)Number()),
            };
            return new Json(kind, value, file, key);
        }

        Dictionary<string, Json> Record(int depth)
        {
            var members = new Dictionary<string, Json>();
            Require('{');
            while (HasMore('}', members.Count))
            {
                string name = Text();
                if (!keys.TryAdd(name, name))
                    name = keys[name];
                Require(':');
                if (!members.TryAdd(name, Value(name, depth)))
                    throw Expected($"one \"{name}\"");
            }
            return members;
        }

        List<Json> List(string key, int depth)
        {
            var items = new List<Json>();
            Require('[');
            while (HasMore(']', items.Count))
                items.Add(Value(key, depth));
            return items;
        }

        bool HasMore(char close, int count)
        {
            SkipSpace();
            if (Takes(close))
                return false;
            if (count > 0)
                Require(',');
            return true;
        }

        string Text()
        {
            Require('"');
            words.Clear();
            while (!Takes('"'))
            {
                if (Next < ' ')
                    throw Expected("a closing quote");
                words.Append(Takes('\\') ? Escape() : text[at++]);
            }
            return words.ToString();
        }

        char Escape()
        {
            int simple = Escapes.IndexOf(Next);
            if (simple >= 0 && Takes(Next))
                return Escaped[simple];
            if (!Takes('u') || at + 4 > text.Length || !Uri.IsHexDigit(text[at + 3])
                || !ushort.TryParse(text.AsSpan(at, 4), NumberStyles.AllowHexSpecifier, null, out ushort code))
                throw Expected("an escape");
            at += 4;
            return (char)code;
        }

        object Word(string word, object value)
        {
            foreach (char letter in word)
                if (!Takes(letter))
                    throw Expected(word);
            return value;
        }

        string Number()
        {
            int start = at;
            Takes('-');
            if (!Takes('0'))
                Digits();
            if (Takes('.'))
                Digits();
            if (Takes('e') || Takes('E'))
            {
                _ = Takes('+') || Takes('-');
                Digits();
            }
            return text.Substring(start, at - start);
        }

        void Digits()
        {
            int start = at;
            while (Next >= '0' && Next <= '9')
                at++;
            if (at == start)
                throw Expected("a value");
        }

        void SkipSpace()
        {
            while (Next == ' ' || Next == '\n' || Next == '\r' || Next == '\t')
                at++;
        }

        bool Takes(char letter)
        {
            if (Next != letter)
                return false;
            at++;
            return true;
        }

        void Require(char letter)
        {
            SkipSpace();
            if (!Takes(letter))
                throw Expected($"'{letter}'");
        }

        WorldFormatException Expected(string what) =>
            WorldFormatException.Damaged(file, at < text.Length
                ? $"its JSON needs {what} at character {at + 1}" : "its JSON is cut short");
    }
}
