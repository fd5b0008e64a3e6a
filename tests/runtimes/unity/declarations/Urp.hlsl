// The members of URP's shader library that the package uses, with its signatures and bodies that mean nothing.
#ifndef URP_DECLARED
#define URP_DECLARED

#define CBUFFER_START(name) cbuffer name {
#define CBUFFER_END };
#define UNITY_VERTEX_INPUT_INSTANCE_ID uint instanceID : SV_InstanceID;
#define UNITY_VERTEX_OUTPUT_STEREO
#define UNITY_SETUP_INSTANCE_ID(input)
#define UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(output)
#define UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(input)
#define UNITY_INSTANCING_BUFFER_START(name) cbuffer name {
#define UNITY_DEFINE_INSTANCED_PROP(type, name) type name;
#define UNITY_INSTANCING_BUFFER_END(name) };
#define UNITY_ACCESS_INSTANCED_PROP(buffer, name) name
#define UNITY_NEAR_CLIP_VALUE 1.0
#define UNITY_RAW_FAR_CLIP_VALUE 0.0
#define FRONT_FACE_TYPE bool
#define FRONT_FACE_SEMANTIC SV_IsFrontFace
#define IS_FRONT_VFACE(face, front, back) ((face) ? (front) : (back))
#define URP_FP_DIRECTIONAL_LIGHTS_COUNT 1u
#define MAX_VISIBLE_LIGHTS 32u
#define LIGHT_LOOP_BEGIN(count) for (uint lightIndex = 0; lightIndex < count; lightIndex++) {
#define LIGHT_LOOP_END }

float4 _ProjectionParams, _ScaledScreenParams;
float4x4 UNITY_MATRIX_I_VP;

struct InputData { float3 positionWS, normalWS; half3 viewDirectionWS; float2 normalizedScreenSpaceUV; };
struct BRDFData { half3 specular; half perceptualRoughness; };
struct Light { half3 direction, color; float distanceAttenuation; half shadowAttenuation; };
struct AmbientOcclusionFactor { half indirectAmbientOcclusion; };

float4x4 GetWorldToObjectMatrix() { return UNITY_MATRIX_I_VP; }
float3 TransformObjectToWorld(float3 p) { return p; }
float3 TransformObjectToWorldDir(float3 p) { return p; }
float3 TransformObjectToWorldNormal(float3 p) { return p; }
float3 TransformWorldToObjectDir(float3 p) { return p; }
float3 TransformWorldToObjectNormal(float3 p) { return p; }
float3 TransformWorldToView(float3 p) { return p; }
float4 TransformWorldToHClip(float3 p) { return p.xyzz; }
float4 TransformWorldToShadowCoord(float3 p) { return p.xyzz; }
float3 ApplyShadowBias(float3 p, float3 normal, float3 toLight) { return p; }
float3 ComputeWorldSpacePosition(float2 uv, float depth, float4x4 inverse) { return float3(uv, depth); }
float3 GetCameraPositionWS() { return _ProjectionParams.xyz; }
half3 GetWorldSpaceNormalizeViewDir(float3 p) { return p; }
float2 GetNormalizedScreenSpaceUV(float4 pixel) { return pixel.xy; }
bool IsPerspectiveProjection() { return true; }
float SampleSceneDepth(float2 uv) { return uv.x; }
float2 PackNormalOctQuadEncode(float3 normal) { return normal.xy; }
float3 PackFloat2To888(float2 pair) { return pair.xyy; }
float Pow4(float x) { return x; }
float ComputeFogFactorZ0ToFar(float z) { return z; }
float3 MixFog(float3 colour, float fog) { return colour; }
half3 SampleSH(half3 normal) { return normal; }
int GetAdditionalLightsCount() { return 1; }
Light GetMainLight(float4 shadowCoord, float3 p, half4 shadowMask) { return (Light)0; }
Light GetAdditionalLight(uint number, float3 p, half4 shadowMask) { return (Light)0; }
AmbientOcclusionFactor GetScreenSpaceAmbientOcclusion(float2 uv) { return (AmbientOcclusionFactor)0; }
void InitializeBRDFData(half3 albedo, half metallic, half3 specular, half smoothness, inout half alpha, out BRDFData brdf) { brdf = (BRDFData)0; }
half DirectBRDFSpecular(BRDFData brdf, half3 normal, half3 toLight, half3 toEye) { return 0; }
half3 EnvironmentBRDFSpecular(BRDFData brdf, half fresnel) { return brdf.specular; }
half3 GlossyEnvironmentReflection(half3 mirrored, float3 p, half roughness, half occlusion, float2 uv) { return p; }

#endif
