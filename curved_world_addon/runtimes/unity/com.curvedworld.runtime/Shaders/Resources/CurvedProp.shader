Shader "Curved World/Prop"
{
    Properties
    {
        [NoScaleOffset] _CurvedWarp("Warp", 2D) = "black" {}
        [NoScaleOffset] _CurvedLight("Light", 2D) = "black" {}
        _Follow("Follow: deform, rigid, position or none", Float) = 0
        _OwnAnchors("Vertices hold anchors", Float) = 0
        _Anchor("Anchor", Vector) = (0, 0, 0, 0)
        _Turn("Turn already made", Vector) = (0, 0, 0, 1)
        _GroundError("Ground error, for decals", Vector) = (0, 0, 0, 0)

        _BaseColor("Colour", Vector) = (1, 1, 1, 1)
        _VertexColours("Vertex colours: none, linear or sRGB", Float) = 0
        _Cutoff("Alpha cutoff", Float) = 0.5
        _BaseMap("Colour map", 2D) = "white" {}
        _BaseMap_U("Colour U", Vector) = (1, 0, 0, 0)
        _BaseMap_V("Colour V", Vector) = (0, 1, 0, 0)

        _HasBumpMap("Has a normal map", Float) = 0
        _BumpScale("Normal scale", Float) = 1
        _BumpMap("Normal map", 2D) = "white" {}
        _BumpMap_U("Normal U", Vector) = (1, 0, 0, 0)
        _BumpMap_V("Normal V", Vector) = (0, 1, 0, 0)

        _Metallic("Metallic", Float) = 0
        _MetallicChannel("Metallic channel", Vector) = (0, 0, 1, 0)
        _MetallicMap("Metallic map", 2D) = "white" {}
        _MetallicMap_U("Metallic U", Vector) = (1, 0, 0, 0)
        _MetallicMap_V("Metallic V", Vector) = (0, 1, 0, 0)

        _Specular("Specular", Float) = 0.5
        _Roughness("Roughness", Float) = 1
        _RoughnessChannel("Roughness channel", Vector) = (0, 1, 0, 0)
        _RoughnessMap("Roughness map", 2D) = "white" {}
        _RoughnessMap_U("Roughness U", Vector) = (1, 0, 0, 0)
        _RoughnessMap_V("Roughness V", Vector) = (0, 1, 0, 0)

        _EmissionColor("Emission", Vector) = (0, 0, 0, 0)
        _EmissionAdded("Emission added", Vector) = (0, 0, 0, 0)
        _EmissionMap("Emission map", 2D) = "white" {}
        _EmissionMap_U("Emission U", Vector) = (1, 0, 0, 0)
        _EmissionMap_V("Emission V", Vector) = (0, 1, 0, 0)

        _Unlit("Unlit", Float) = 0
        _LitBy("Lit by: a guess, probes or a tile", Float) = 0
        [NoScaleOffset] _LightTile("Light tile", 2D) = "black" {}
        _LightRect("Rectangle in the tile", Vector) = (0, 0, 1, 1)
        _HasShadowTile("Has a shadow tile", Float) = 0
        [NoScaleOffset] _ShadowTile("Shadow tile", 2D) = "white" {}
        _Probe0("Probe +X", Vector) = (0, 0, 0, 0)
        _Probe1("Probe -X", Vector) = (0, 0, 0, 0)
        _Probe2("Probe +Y", Vector) = (0, 0, 0, 0)
        _Probe3("Probe -Y", Vector) = (0, 0, 0, 0)
        _Probe4("Probe +Z", Vector) = (0, 0, 0, 0)
        _Probe5("Probe -Z", Vector) = (0, 0, 0, 0)

        _SrcBlend("Source blend", Float) = 1
        _DstBlend("Destination blend", Float) = 0
        _ZWrite("Depth write", Float) = 1
        _Cull("Cull", Float) = 2
    }

    SubShader
    {
        Tags { "RenderPipeline" = "UniversalPipeline" "RenderType" = "Opaque" }
        Cull [_Cull]

        HLSLINCLUDE
        #pragma target 3.5
        #pragma vertex Vertex
        #pragma multi_compile_instancing
        #pragma multi_compile_local_fragment _ _ALPHATEST_ON
        ENDHLSL

        Pass
        {
            Name "Forward"
            Tags { "LightMode" = "UniversalForwardOnly" }
            Blend [_SrcBlend] [_DstBlend], One OneMinusSrcAlpha
            ZWrite [_ZWrite]
            HLSLPROGRAM
            #pragma fragment Forward
            #include_with_pragmas "../Urp/ForwardKeywords.hlsl"
            #pragma multi_compile_fragment _ _REFLECTION_PROBE_BLENDING
            #pragma multi_compile_fragment _ _REFLECTION_PROBE_BOX_PROJECTION
            #if UNITY_VERSION >= 60010000
            #pragma multi_compile_fragment _ _REFLECTION_PROBE_ATLAS
            #endif
            #include "../Urp/Prop.hlsl"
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
            #include "../Urp/Prop.hlsl"
            ENDHLSL
        }

        Pass
        {
            Name "DepthOnly"
            Tags { "LightMode" = "DepthOnly" }
            ColorMask R
            HLSLPROGRAM
            #pragma fragment Depth
            #include "../Urp/Prop.hlsl"
            ENDHLSL
        }

        Pass
        {
            Name "DepthNormals"
            Tags { "LightMode" = "DepthNormalsOnly" }
            HLSLPROGRAM
            #pragma fragment DepthNormals
            #pragma multi_compile_fragment _ _GBUFFER_NORMALS_OCT
            #include "../Urp/Prop.hlsl"
            ENDHLSL
        }
    }
}
