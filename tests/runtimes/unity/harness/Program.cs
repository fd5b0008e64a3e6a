using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace CurvedWorld.Harness
{
    /// <summary>
    /// Answers each line, a JSON list of ["Class.Method", {arguments}], with a line of results. A command is
    /// any public static method of a class in this namespace. Vectors and Int2 travel as lists.
    /// </summary>
    public static class Program
    {
        static readonly JsonSerializerOptions Options = new JsonSerializerOptions
        {
            IncludeFields = true,
            NumberHandling = JsonNumberHandling.AllowNamedFloatingPointLiterals,
            Converters =
            {
                new JsonStringEnumConverter(),
                new AsItself(),
                new AsList<Int2, int>(),
                new AsList<Vector2, float>(),
                new AsList<Vector3, float>(),
                new AsList<Vector4, float>(),
                new AsList<Matrix4x4, float>(),
            },
        };

        static void Main()
        {
            using var input = new StreamReader(Console.OpenStandardInput(), bufferSize: 1 << 16);
            using Stream output = Console.OpenStandardOutput();
            Console.SetOut(Console.Error);
            for (string line; (line = input.ReadLine()) != null; output.WriteByte((byte)'\n'))
            {
                using JsonDocument calls = JsonDocument.Parse(line);
                var results = calls.RootElement.EnumerateArray().Select(call => Call(call[0].GetString(), call[1]));
                JsonSerializer.Serialize(output, results.ToList(), Options);
            }
        }

        static object Call(string command, JsonElement arguments)
        {
            string[] names = command.Split('.');
            MethodInfo method = Type.GetType("CurvedWorld.Harness." + names[0], true).GetMethod(names[1])
                ?? throw new MissingMethodException(command);
            object[] values = method.GetParameters().Select(parameter =>
                arguments.TryGetProperty(parameter.Name, out JsonElement value)
                    ? value.Deserialize(parameter.ParameterType, Options)
                    : parameter.HasDefaultValue ? parameter.DefaultValue : throw new ArgumentException(parameter.Name)).ToArray();
            try
            {
                return method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, values, null);
            }
            catch (WorldFormatException refusal)
            {
                return new { error = refusal.Message };
            }
        }

        sealed class AsList<T, TPart> : JsonConverter<T> where T : struct where TPart : struct
        {
            public override T Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options) =>
                MemoryMarshal.Cast<TPart, T>(new Span<TPart>(JsonSerializer.Deserialize<TPart[]>(ref reader, options)))[0];

            public override void Write(Utf8JsonWriter writer, T value, JsonSerializerOptions options) =>
                JsonSerializer.Serialize(writer, MemoryMarshal.Cast<T, TPart>(new Span<T>(new[] { value })).ToArray(), options);

            public override void WriteAsPropertyName(Utf8JsonWriter writer, T value, JsonSerializerOptions options) =>
                writer.WritePropertyName(value.ToString());
        }

        sealed class AsItself : JsonConverter<Json>
        {
            public override Json Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options) =>
                Json.Parse(JsonSerializer.SerializeToUtf8Bytes(JsonElement.ParseValue(ref reader)), "an argument");

            public override void Write(Utf8JsonWriter writer, Json value, JsonSerializerOptions options) =>
                writer.WriteRawValue(value.ToString());
        }
    }

    /// <summary>Results that arrive in Python as NumPy arrays, bit for bit.</summary>
    public static class Numpy
    {
        static readonly Dictionary<Type, string> Kinds = new Dictionary<Type, string>
        {
            [typeof(bool)] = "?", [typeof(byte)] = "u1", [typeof(ushort)] = "u2", [typeof(int)] = "i4",
            [typeof(uint)] = "u4", [typeof(long)] = "i8", [typeof(float)] = "f4", [typeof(double)] = "f8",
            [typeof(Int2)] = "2i4", [typeof(Vector2)] = "2f4", [typeof(Vector3)] = "3f4",
            [typeof(Vector4)] = "4f4", [typeof(Matrix4x4)] = "16f4",
        };

        /// <summary>Without a shape it is flat, or has a row for each vector.</summary>
        public static object Of<T>(T[] values, params int[] shape) where T : struct
        {
            string dtype = Kinds[typeof(T)];
            if (shape.Length == 0)
                shape = char.IsDigit(dtype[0]) ? new[] { -1, int.Parse(dtype[..^2]) } : new[] { -1 };
            return new { dtype, shape, base64 = MemoryMarshal.AsBytes(new Span<T>(values)).ToArray() };
        }
    }
}
