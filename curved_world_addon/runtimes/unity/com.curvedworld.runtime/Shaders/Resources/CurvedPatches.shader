Shader "Curved World/Patches"
{
    Properties
    {
        [NoScaleOffset] _CurvedWarp("Warp", 2D) = "black" {}
        [NoScaleOffset] _CurvedLight("Light", 2D) = "black" {}
        _CellsU("Column from logic", Vector) = (1, 0, 0, 0)
        _CellsV("Row from logic", Vector) = (0, 0, 1, 0)
        _GridCells("Columns, rows and whether each wraps", Vector) = (1, 1, 0, 0)
        _ChunkCells("Cells along a chunk", Float) = 128
        _DetailDistance("Detail distance", Float) = 96
        _PlainColour("Plain colour", Vector) = (0.13, 0.2, 0.06, 1)
        [NoScaleOffset] _FarMap("Far map", 2D) = "black" {}

        [NoScaleOffset] _LayerImages("Layer images", 2DArray) = "" {}
        [NoScaleOffset] _LayerTable("Layer table", 2D) = "black" {}
        _HasBase("Material: none, colour or image", Float) = 0
        _BaseColor("Material colour", Vector) = (1, 1, 1, 1)
        [NoScaleOffset] _BaseMap("Material image", 2D) = "white" {}
        _BaseU("Material U", Vector) = (1, 0, 0, 0)
        _BaseV("Material V", Vector) = (0, 1, 0, 0)

        [NoScaleOffset] _AlbedoTile("Albedo tile", 2DArray) = "" {}
        [NoScaleOffset] _NormalTile("Normal tile", 2DArray) = "" {}
        [NoScaleOffset] _LightTile("Light tile", 2DArray) = "" {}
        [NoScaleOffset] _ShadowTile("Shadow tile", 2DArray) = "" {}
        [NoScaleOffset] _OcclusionTile("Occlusion tile", 2DArray) = "" {}
        [NoScaleOffset] _PaintTile("Paint tile", 2DArray) = "" {}
        [NoScaleOffset] _TileTable("Tile table", 2D) = "black" {}

        [NoScaleOffset] _PatchHeights("Heights", 2DArray) = "" {}
        [NoScaleOffset] _PatchTiles("Height table", 2D) = "black" {}
        _PatchOrigin("Origin and height step", Vector) = (0, 0, 0, 0.01)
        _PatchEast("One column", Vector) = (1, 0, 0, 0)
        _PatchNorth("One row", Vector) = (0, 0, 1, 0)
        _PatchCloses("The loop closes", Float) = 0
    }

    SubShader
    {
        Tags { "RenderPipeline" = "UniversalPipeline" "RenderType" = "Opaque" }

        HLSLINCLUDE
        #pragma target 3.5
        #pragma vertex Vertex
        #pragma multi_compile_instancing
        ENDHLSL

        Pass
        {
            Name "Forward"
            Tags { "LightMode" = "UniversalForwardOnly" }
            HLSLPROGRAM
            #pragma fragment Forward
            #include_with_pragmas "../Urp/ForwardKeywords.hlsl"
            #include "../Urp/Patches.hlsl"
            ENDHLSL
        }

        Pass
        {
            Name "ShadowCaster"
            Tags { "LightMode" = "ShadowCaster" }
            ColorMask 0
            HLSLPROGRAM
            #pragma fragment Depth
            #pragma multi_compile_vertex _ _CASTING_PUNCTUAL_LIGHT_SHADOW
            #define CURVED_SHADOW_PASS
            #include "../Urp/Patches.hlsl"
            ENDHLSL
        }

        Pass
        {
            Name "DepthOnly"
            Tags { "LightMode" = "DepthOnly" }
            ColorMask R
            HLSLPROGRAM
            #pragma fragment Depth
            #include "../Urp/Patches.hlsl"
            ENDHLSL
        }

        Pass
        {
            Name "DepthNormals"
            Tags { "LightMode" = "DepthNormalsOnly" }
            HLSLPROGRAM
            #pragma fragment DepthNormals
            #pragma multi_compile_fragment _ _GBUFFER_NORMALS_OCT
            #include "../Urp/Patches.hlsl"
            ENDHLSL
        }
    }
}
