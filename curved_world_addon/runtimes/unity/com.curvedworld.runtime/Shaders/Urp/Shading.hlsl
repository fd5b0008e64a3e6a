// A surface under its bake and URP's lights.
#include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Lighting.hlsl"

// How strong highlights are. A wholly rough surface is a diffuse one, as it was baked.
float CurvedGloss(CurvedSurface surface)
{
    return max(saturate(2 * surface.specular) * (1 - surface.roughness * surface.roughness), surface.metallic);
}

// What reaches the surface from a light, and the highlight that it makes.
float3 CurvedLitBy(Light light, InputData inputData, BRDFData brdf, out float3 highlight)
{
    float3 arriving = light.color * light.distanceAttenuation * light.shadowAttenuation * saturate(dot(inputData.normalWS, light.direction));
    highlight = arriving * brdf.specular * DirectBRDFSpecular(brdf, inputData.normalWS, light.direction, inputData.viewDirectionWS);
    return arriving;
}

void CurvedAddLight(uint number, InputData inputData, BRDFData brdf, inout float3 diffuse, inout float3 highlights)
{
    float3 highlight;
    diffuse += CurvedLitBy(GetAdditionalLight(number, inputData.positionWS, half4(1, 1, 1, 1)), inputData, brdf, highlight);
    highlights += highlight;
}

float3 CurvedShade(CurvedSurface surface, float3 position, float4 pixel)
{
    // URP's light loop needs this name.
    InputData inputData = (InputData)0;
    inputData.positionWS = position;
    inputData.normalWS = surface.normal;
    inputData.viewDirectionWS = GetWorldSpaceNormalizeViewDir(position);
    inputData.normalizedScreenSpaceUV = GetNormalizedScreenSpaceUV(pixel);
    half alpha = 1;
    BRDFData brdf;
    InitializeBRDFData(surface.albedo, surface.metallic, half3(0, 0, 0), 1 - surface.roughness, alpha, brdf);

#ifdef _MAIN_LIGHT_SHADOWS_SCREEN
    float4 shadowed = float4(inputData.normalizedScreenSpaceUV, 0, 1);
#else
    float4 shadowed = TransformWorldToShadowCoord(position);
#endif
    Light sun = GetMainLight(shadowed, position, half4(1, 1, 1, 1));
    float occlusion = surface.occlusion * GetScreenSpaceAmbientOcclusion(inputData.normalizedScreenSpaceUV).indirectAmbientOcclusion;
    float3 highlights, diffuse = CurvedLitBy(sun, inputData, brdf, highlights);
    [branch] if (CurvedLightMode() == CurvedUnbaked)
        diffuse += SampleSH(inputData.normalWS) * occlusion;
    else
    {
        float seen;
        diffuse = CurvedBakedLight(surface, sun.color, sun.shadowAttenuation, seen);
        highlights *= seen;
    }

#if defined(_FORWARD_PLUS) || defined(_CLUSTER_LIGHT_LOOP)
    [loop] for (uint number = 0; number < min(URP_FP_DIRECTIONAL_LIGHTS_COUNT, MAX_VISIBLE_LIGHTS); number++)
        CurvedAddLight(number, inputData, brdf, diffuse, highlights);
#endif
#if defined(_FORWARD_PLUS) || defined(_CLUSTER_LIGHT_LOOP) || defined(_ADDITIONAL_LIGHTS) || defined(_ADDITIONAL_LIGHTS_VERTEX)
    uint count = GetAdditionalLightsCount();
    LIGHT_LOOP_BEGIN(count)
        CurvedAddLight(lightIndex, inputData, brdf, diffuse, highlights);
    LIGHT_LOOP_END
#endif

    half3 mirrored = reflect(-inputData.viewDirectionWS, inputData.normalWS);
    half grazing = Pow4(1 - saturate(dot(inputData.normalWS, inputData.viewDirectionWS)));
    highlights += EnvironmentBRDFSpecular(brdf, grazing)
        * GlossyEnvironmentReflection(mirrored, position, brdf.perceptualRoughness, occlusion, inputData.normalizedScreenSpaceUV);
    return surface.albedo * (1 - surface.metallic) * diffuse + highlights * CurvedGloss(surface) + surface.emission;
}
