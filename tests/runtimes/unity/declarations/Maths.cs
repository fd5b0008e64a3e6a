// Unity's value types. These files declare what the package uses, as Unity 6 has it, and what could clash with that.
using System;

namespace UnityEngine
{
    public partial struct Vector2
    {
        public float x, y;
        public extern Vector2(float x, float y);
        public static extern Vector2 zero { get; }
        public static extern Vector2 operator +(Vector2 a, Vector2 b);
        public static extern Vector2 operator *(Vector2 a, float d);
        public static extern implicit operator Vector2(Vector3 v);
        public static extern implicit operator Vector3(Vector2 v);
    }

    public partial struct Vector3
    {
        public float x, y, z;
        public extern Vector3(float x, float y, float z);
        public static extern Vector3 zero { get; }
        public static extern Vector3 one { get; }
        public static extern Vector3 up { get; }
        public static extern Vector3 forward { get; }
        public extern float magnitude { get; }
        public extern Vector3 normalized { get; }
        public static extern float Distance(Vector3 a, Vector3 b);
        public static extern Vector3 operator +(Vector3 a, Vector3 b);
        public static extern Vector3 operator -(Vector3 a, Vector3 b);
        public static extern Vector3 operator -(Vector3 a);
        public static extern Vector3 operator *(Vector3 a, float d);
        public static extern Vector3 operator /(Vector3 a, float d);
        public static extern bool operator ==(Vector3 lhs, Vector3 rhs);
        public static extern bool operator !=(Vector3 lhs, Vector3 rhs);
    }

    public partial struct Vector4
    {
        public float x, y, z, w;
        public extern Vector4(float x, float y, float z, float w);
        public static extern implicit operator Vector4(Vector3 v);
        // Unused, but they can make a call or a conditional ambiguous.
        public static extern implicit operator Vector3(Vector4 v);
        public static extern implicit operator Vector2(Vector4 v);
    }

    public partial struct Quaternion
    {
        public float x, y, z, w;
        public extern Quaternion(float x, float y, float z, float w);
        public static extern Quaternion identity { get; }
        public static extern Quaternion Euler(float x, float y, float z);
        public static extern Quaternion LookRotation(Vector3 forward);
        public static extern Quaternion LookRotation(Vector3 forward, Vector3 upwards);
        public static extern Vector3 operator *(Quaternion rotation, Vector3 point);
    }

    public partial struct Matrix4x4
    {
        public extern Matrix4x4(Vector4 column0, Vector4 column1, Vector4 column2, Vector4 column3);
        public static extern Matrix4x4 identity { get; }
        public extern bool isIdentity { get; }
    }

    public partial struct Color
    {
        public float r, g, b, a;
        public extern Color(float r, float g, float b);
        public extern Color(float r, float g, float b, float a);
        public static extern Color white { get; }
        public extern Color linear { get; }
        public static extern implicit operator Color(Vector4 v);
    }

    public partial struct Bounds
    {
        public extern Bounds(Vector3 center, Vector3 size);
        public extern Vector3 center { get; set; }
        public extern Vector3 size { get; set; }
    }

    public partial struct Mathf
    {
        public const float Rad2Deg = 57.29578f, Deg2Rad = 1 / Rad2Deg;
        public static extern float Clamp(float value, float min, float max);
    }

    public abstract class PropertyAttribute : Attribute { }
    public sealed class SerializeField : Attribute { }
    public sealed class ExecuteAlways : Attribute { }
    public sealed class DisallowMultipleComponent : Attribute { }
    public sealed class RequireComponent : Attribute { public extern RequireComponent(Type requiredComponent); }
    public sealed class AddComponentMenu : Attribute { public extern AddComponentMenu(string menuName); }
    public class DefaultExecutionOrder : Attribute { public extern DefaultExecutionOrder(int order); }
    public class TooltipAttribute : PropertyAttribute { public extern TooltipAttribute(string tooltip); }
    public class HeaderAttribute : PropertyAttribute { public extern HeaderAttribute(string header); }
    public sealed class RangeAttribute : PropertyAttribute { public extern RangeAttribute(float min, float max); }
    public sealed class DelayedAttribute : PropertyAttribute { }
    public sealed class MinAttribute : PropertyAttribute { public extern MinAttribute(float min); }
}
