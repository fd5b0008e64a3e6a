using System;
using System.Linq;
using System.Reflection;

namespace CurvedWorld
{
    /// <summary>Gives custom properties to the game's scripts.</summary>
    public static class PropFields
    {
        const BindingFlags Own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        /// <summary>
        /// Sets each field that is <paramref name="exposed"/> and has a property's name, if the value suits its type.
        /// <paramref name="vector"/> makes a value of a type from a list of numbers, or gives null.
        /// </summary>
        public static void Set(object script, Json properties, Func<FieldInfo, bool> exposed, Func<Type, float[], object> vector)
        {
            for (Type type = script.GetType(); type != null; type = type.BaseType)
                foreach (var (name, value) in properties.Members)
                    if (type.GetField(name, Own) is FieldInfo field && exposed(field) && Converted(value, field.FieldType, vector) is object converted)
                        field.SetValue(script, converted);
        }

        static object Converted(Json value, Type type, Func<Type, float[], object> vector)
        {
            if (value.Kind == JsonKind.List)
                return value.Items.All(item => item.Kind == JsonKind.Number) ? vector(type, value.ToArray(item => (float)item.Number)) : null;
            if (value.Kind == JsonKind.Text)
                return type == typeof(string) ? value.Text : type.IsEnum && Enum.TryParse(type, value.Text, true, out object choice) ? choice : null;
            if (value.Kind != JsonKind.Number && value.Kind != JsonKind.Flag)
                return null;
            double number = value.Kind == JsonKind.Number ? value.Number : value.Flag ? 1 : 0;
            return Type.GetTypeCode(type) switch
            {
                TypeCode.Boolean => number != 0,
                TypeCode.Single => (float)number,
                TypeCode.Double => number,
                TypeCode.Int32 when Math.Abs(number) <= int.MaxValue => type.IsEnum ? Enum.ToObject(type, (int)number) : (int)number,
                _ => null,
            };
        }
    }
}
