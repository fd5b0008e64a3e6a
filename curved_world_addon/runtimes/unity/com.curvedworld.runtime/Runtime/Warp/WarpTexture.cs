using System;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>A zone's warp for shaders. All its materials share one texture, so a change costs the same however many there are.</summary>
    public sealed class WarpTexture : IDisposable
    {
        const string Property = "_CurvedWarp";

        readonly ZoneWarp warp;
        readonly float[] texels;
        int revision = -1;

        public WarpTexture(ZoneWarp warp)
        {
            this.warp = warp;
            texels = new float[warp.Numbers.Length];
            Texture = Objects.Unsaved(new Texture2D(WarpTable.Width / 4, texels.Length / WarpTable.Width, TextureFormat.RGBAFloat, false, true));
            Texture.filterMode = FilterMode.Point;
            Upload();
        }

        public Texture2D Texture { get; }

        /// <summary>Gives the warp, now and from now on, to a material whose shader includes CurvedWorld.hlsl.</summary>
        public void Bind(Material material) => material.SetTexture(Property, Texture);

        /// <summary>Gives it to every shader that has no warp property of its own.</summary>
        public void BindGlobally() => Shader.SetGlobalTexture(Property, Texture);

        /// <summary>Passes any changes on to the shaders and to <see cref="ZoneWarp.Changed"/>. The level does so each frame.</summary>
        public void Update()
        {
            warp.Flush();
            if (revision != warp.Revision)
                Upload();
        }

        public void Dispose() => Objects.Free(Texture);

        void Upload()
        {
            revision = warp.Revision;
            ReadOnlySpan<double> numbers = warp.Numbers;
            for (int at = 0; at < texels.Length; at++)
                texels[at] = (float)numbers[at];
            Texture.SetPixelData(texels, 0);
            Texture.Apply(false, false);
        }
    }
}
