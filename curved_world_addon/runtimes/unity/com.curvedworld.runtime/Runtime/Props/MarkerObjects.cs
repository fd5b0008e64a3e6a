using UnityEngine;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>Unity's own lights, cameras and speakers, from markers.</summary>
    public static class MarkerObjects
    {
        /// <summary>An object at a marker in logic space. A light, a camera or a speaker is on its child, which follows the warp.</summary>
        public static GameObject Make(Zone zone, Marker marker, Transform parent = null)
        {
            var made = new GameObject(marker.Name);
            made.transform.SetParent(parent, false);
            Put(made.transform, marker.Matrix);
            if (marker.Kind == MarkerKind.Empty || marker.Kind == MarkerKind.Object)
                return made;
            var visual = new GameObject(marker.Kind.ToString());
            visual.transform.SetParent(made.transform, false);
            // Blender's look along their −z, which is −y here.
            visual.transform.localRotation = Quaternion.Euler(90, 0, 0);
            if (marker.Kind == MarkerKind.Light)
                Set(visual.AddComponent<Light>(), new Lamp(marker));
            else if (marker.Kind == MarkerKind.Camera)
                Set(visual.AddComponent<Camera>(), marker.Data);
            else
                Set(visual.AddComponent<AudioSource>(), marker.Data, zone.Level.map ? zone.Level.map.SoundFor(SoundOf(marker)) : null);
            if (marker.Follow != Follow.None)
                made.AddComponent<Warpable>().upright = marker.Follow != Follow.Position;
            return made;
        }

        /// <summary>Applies a logic matrix over an object's own pose, without any shear.</summary>
        public static void Put(Transform target, Numerics.Matrix4x4 matrix)
        {
            target.localPosition = Numerics.Vector3.Transform(target.localPosition.ToCore(), matrix).ToUnity();
            var own = new Placement(Numerics.Matrix4x4.CreateScale(target.localScale.ToCore()) * Numerics.Matrix4x4.CreateFromQuaternion(target.localRotation.ToCore()) * matrix);
            (target.localRotation, target.localScale) = (own.Rotation.ToUnity(), own.SignedScale.ToUnity());
        }

        internal static string SoundOf(Marker marker) => marker.Kind == MarkerKind.Speaker ? marker.Data.Optional("sound")?.Text : null;

        static void Set(Light light, Lamp lamp)
        {
            light.type = lamp.Kind switch { LampKind.Sun => LightType.Directional, LampKind.Point => LightType.Point, _ => LightType.Spot };
            (light.color, light.intensity, light.range) = (new Color(lamp.Colour.X, lamp.Colour.Y, lamp.Colour.Z).gamma, lamp.Intensity, lamp.Range);
            (light.spotAngle, light.innerSpotAngle, light.shadows) = (lamp.Cone, lamp.InnerCone, lamp.CastsShadows ? LightShadows.Soft : LightShadows.None);
        }

        static void Set(Camera camera, Json data)
        {
            (camera.nearClipPlane, camera.farClipPlane, camera.orthographic) = (data["clip"][0].Float, data["clip"][1].Float, data.Has("height"));
            if (camera.orthographic)
                camera.orthographicSize = data["height"].Float / 2;
            else
                camera.fieldOfView = data["vertical_fov"].Float * Mathf.Rad2Deg;
        }

        static void Set(AudioSource speaker, Json data, AudioClip clip)
        {
            (speaker.clip, speaker.spatialBlend, speaker.volume, speaker.pitch) = (clip, 1, data["volume"].Float, data["pitch"].Float);
            speaker.minDistance = data["reference_distance"].Float;
            speaker.maxDistance = (float)System.Math.Min(data.Optional("max_distance")?.Number ?? 1e6, 1e6);
            // One that is not active yet plays when it wakes.
            if (Application.isPlaying && speaker.isActiveAndEnabled)
                speaker.Play();
        }
    }
}
