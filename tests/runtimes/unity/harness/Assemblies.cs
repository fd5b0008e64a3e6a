using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;

namespace CurvedWorld.Harness
{
    public static class Assemblies
    {
        /// <summary>Runs the compiler in this process, since starting it costs more than a small assembly does.</summary>
        public static void Compile(string compiler, string[][] runs)
        {
            MethodInfo main = Assembly.LoadFrom(compiler).EntryPoint;
            foreach (string[] arguments in runs)
                if ((int)main.Invoke(null, new object[] { arguments }) != 0)
                    throw new InvalidOperationException("It does not compile: " + arguments[^1]);
        }

        /// <summary>The framework's types and members that assemblies use, and that a reference assembly lacks.</summary>
        public static object Beyond(string[] paths, string reference)
        {
            using var known = new PEReader(File.OpenRead(reference));
            var used = new SortedSet<string>(StringComparer.Ordinal);
            foreach (string path in paths)
            {
                using var file = new PEReader(File.OpenRead(path));
                used.UnionWith(Used(file.GetMetadataReader()));
            }
            used.RemoveWhere(name => !name.StartsWith("System.") && !name.StartsWith("Microsoft."));
            var types = used.Select(name => name.Split(' ')[0]).ToHashSet();
            return used.Except(Defined(known.GetMetadataReader(), types)).ToArray();
        }

        static IEnumerable<string> Used(MetadataReader reader)
        {
            var names = new Names();
            foreach (TypeReferenceHandle type in reader.TypeReferences)
                yield return names.GetTypeFromReference(reader, type, 0);
            foreach (MemberReference member in reader.MemberReferences.Select(reader.GetMemberReference))
            {
                string owner = member.Parent.Kind == HandleKind.TypeReference
                    ? names.GetTypeFromReference(reader, (TypeReferenceHandle)member.Parent, 0)
                    : names.GetTypeFromSpecification(reader, null, (TypeSpecificationHandle)member.Parent, 0).Split('<')[0];
                string parameters = member.GetKind() == MemberReferenceKind.Method ? Listed(member.DecodeMethodSignature(names, null)) : "";
                if (!owner.EndsWith("]"))
                    yield return $"{owner} {reader.GetString(member.Name)}{parameters}";
            }
        }

        static IEnumerable<string> Defined(MetadataReader reader, HashSet<string> types)
        {
            var names = new Names();
            foreach (TypeDefinitionHandle handle in reader.TypeDefinitions)
            {
                var (type, owner) = (reader.GetTypeDefinition(handle), names.GetTypeFromDefinition(reader, handle, 0));
                if (!types.Contains(owner))
                    continue;
                yield return owner;
                foreach (FieldDefinition field in type.GetFields().Select(reader.GetFieldDefinition))
                    yield return $"{owner} {reader.GetString(field.Name)}";
                foreach (MethodDefinition method in type.GetMethods().Select(reader.GetMethodDefinition))
                    yield return $"{owner} {reader.GetString(method.Name)}{Listed(method.DecodeSignature(names, null))}";
            }
        }

        static string Listed(MethodSignature<string> signature) => $"({string.Join(",", signature.ParameterTypes).Replace("System.", "")})";

        sealed class Names : ISignatureTypeProvider<string, object>
        {
            public string GetTypeFromDefinition(MetadataReader reader, TypeDefinitionHandle handle, byte kind)
            {
                TypeDefinition type = reader.GetTypeDefinition(handle);
                string outer = type.IsNested ? GetTypeFromDefinition(reader, type.GetDeclaringType(), 0) : reader.GetString(type.Namespace);
                return outer + "." + reader.GetString(type.Name);
            }

            public string GetTypeFromReference(MetadataReader reader, TypeReferenceHandle handle, byte kind)
            {
                TypeReference type = reader.GetTypeReference(handle);
                string outer = type.ResolutionScope.Kind == HandleKind.TypeReference
                    ? GetTypeFromReference(reader, (TypeReferenceHandle)type.ResolutionScope, 0) : reader.GetString(type.Namespace);
                return outer + "." + reader.GetString(type.Name);
            }

            public string GetTypeFromSpecification(MetadataReader reader, object context, TypeSpecificationHandle handle, byte kind) =>
                reader.GetTypeSpecification(handle).DecodeSignature(this, context);

            public string GetPrimitiveType(PrimitiveTypeCode code) => code.ToString();
            public string GetGenericInstantiation(string type, ImmutableArray<string> parts) => $"{type}<{string.Join(",", parts)}>";
            public string GetGenericTypeParameter(object context, int number) => "T" + number;
            public string GetGenericMethodParameter(object context, int number) => "M" + number;
            public string GetSZArrayType(string type) => type + "[]";
            public string GetArrayType(string type, ArrayShape shape) => $"{type}[{shape.Rank}]";
            public string GetByReferenceType(string type) => type + "&";
            public string GetPointerType(string type) => type + "*";
            public string GetPinnedType(string type) => type;
            public string GetModifiedType(string modifier, string type, bool isRequired) => type;
            public string GetFunctionPointerType(MethodSignature<string> signature) => Listed(signature);
        }
    }
}
