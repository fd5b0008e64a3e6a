using System;
using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>The textures of materials.gltf. Each is one colour until its file has been read.</summary>
    sealed class PropTextures : IDisposable
    {
        readonly CurvedLevel level;
        readonly Dictionary<(string, bool, bool, TextureWrap, TextureWrap), Texture2D> made = new Dictionary<(string, bool, bool, TextureWrap, TextureWrap), Texture2D>();

        public PropTextures(CurvedLevel level) => this.level = level;

        public Texture2D For(TextureUse use, bool isSrgb, Color meanwhile)
        {
            var key = (use.File.Path, isSrgb, use.IsNearest, use.WrapU, use.WrapV);
            if (made.TryGetValue(key, out Texture2D texture))
                return texture;
            made[key] = texture = Objects.Unsaved(new Texture2D(2, 2, TextureFormat.RGBA32, true, !isSrgb)
            {
                filterMode = use.IsNearest ? FilterMode.Point : FilterMode.Trilinear, anisoLevel = use.IsNearest ? 0 : 4,
                wrapModeU = Mode(use.WrapU), wrapModeV = Mode(use.WrapV),
            });
            texture.SetPixels(new[] { meanwhile, meanwhile, meanwhile, meanwhile });
            texture.Apply(true, false);
            IFileSource source = level.Source;
            level.Jobs.Submit(() => source.ReadAll(use.File), bytes =>
            {
                if (!texture.LoadImage(bytes, true))
                    throw WorldFormatException.Damaged(source.Describe(use.File.Path), "it is no PNG or JPEG image");
            });
            return texture;
        }

        public void Dispose()
        {
            foreach (Texture2D texture in made.Values)
                Objects.Free(texture);
        }

        static TextureWrapMode Mode(TextureWrap wrap) =>
            wrap switch { TextureWrap.Clamp => TextureWrapMode.Clamp, TextureWrap.Mirror => TextureWrapMode.Mirror, _ => TextureWrapMode.Repeat };
    }
}
