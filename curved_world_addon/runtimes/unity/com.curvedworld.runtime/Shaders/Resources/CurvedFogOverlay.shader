Shader "Curved World/Fog Overlay"
{
    Properties
    {
        [NoScaleOffset] _CurvedWarp("Warp", 2D) = "black" {}
        [NoScaleOffset] _CurvedFog("Fog", 2D) = "black" {}
        _CurvedFogChannel("Fog channel", Vector) = (0, 0, 0, 1)
        _CurvedFogU("U from logic", Vector) = (1, 0, 0, 0)
        _CurvedFogV("V from logic", Vector) = (0, 0, 1, 0)
        _CurvedFogWraps("Whether U and V wrap", Vector) = (0, 0, 0, 0)
        _FogColour("Colour", Vector) = (0, 0, 0, 1)
        _FogLeast("Least U, V and height", Vector) = (0, 0, 0, 0)
        _FogGreatest("Greatest U, V and height", Vector) = (0, 0, 0, 0)
        _FirstGuess("First guess", Vector) = (0, 0, 0, 0)
        _SecondGuess("Second guess", Vector) = (0, 0, 0, 0)
    }

    SubShader
    {
        Tags { "RenderPipeline" = "UniversalPipeline" "RenderType" = "Transparent" "Queue" = "Transparent+500" }

        Pass
        {
            Name "Overlay"
            Tags { "LightMode" = "SRPDefaultUnlit" }
            Blend SrcAlpha OneMinusSrcAlpha, Zero One
            Cull Off
            ZTest Always
            ZWrite Off
            HLSLPROGRAM
            #pragma target 3.5
            #pragma vertex Vertex
            #pragma fragment Overlay
            #include "../Urp/FogOverlay.hlsl"
            ENDHLSL
        }
    }
}
