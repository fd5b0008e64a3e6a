using System;
using System.Collections.Generic;
using UnityEngine;
using Object = UnityEngine.Object;

namespace CurvedWorld.Unity
{
    /// <summary>The game's own objects at lists of places, made and destroyed a few at a time.</summary>
    sealed class Spawner
    {
        readonly Zone zone;
        readonly Func<PropPlace, GameObject> prefabFor;
        readonly Dictionary<PropPlace[], Flock> flocks = new Dictionary<PropPlace[], Flock>();
        readonly List<PropPlace[]> gone = new List<PropPlace[]>();
        Transform asleep;

        sealed class Flock
        {
            public readonly List<CurvedPlace> Made = new List<CurvedPlace>();
            public Vector3 Offset;
            public bool IsWanted;
            public Job Job;
        }

        /// <summary>Where <paramref name="prefabFor"/> gives null, the place's marker is made as it is.</summary>
        public Spawner(Zone zone, Func<PropPlace, GameObject> prefabFor) => (this.zone, this.prefabFor) = (zone, prefabFor);

        /// <summary>Has them there, at a logic offset of some laps.</summary>
        public void Want(PropPlace[] places, Vector3 offset)
        {
            if (!flocks.TryGetValue(places, out Flock flock))
                MakeNext(places, flocks[places] = flock = new Flock());
            for (int i = 0; offset != flock.Offset && i < flock.Made.Count; i++)
                // The level brings a Loop Body round itself.
                if (IsOurs(flock.Made[i]) && !flock.Made[i].TryGetComponent(out LoopBody _))
                    flock.Made[i].transform.position += offset - flock.Offset;
            (flock.Offset, flock.IsWanted) = (offset, true);
        }

        /// <summary>Destroys those that have not been wanted since the last call, but for any that the game has given another parent.</summary>
        public void ClearOthers()
        {
            gone.Clear();
            foreach (var (places, flock) in flocks)
            {
                if (!flock.IsWanted)
                    gone.Add(places);
                flock.IsWanted = false;
            }
            foreach (PropPlace[] places in gone)
            {
                flocks.Remove(places, out Flock flock);
                flock.Job?.Cancel();
                flock.Made.ForEach(FreeLater);
            }
        }

        /// <summary>Outside play, where they get no LateUpdate.</summary>
        public void Update()
        {
            if (!Application.isPlaying)
                foreach (Flock flock in flocks.Values)
                    foreach (CurvedPlace made in flock.Made)
                        if (made)
                            made.LateUpdate();
        }

        bool IsOurs(CurvedPlace made) => made && made.transform.parent == zone.Root;

        void FreeLater(CurvedPlace made) => zone.Level.Jobs.Later(() => Objects.Free(IsOurs(made) ? made.gameObject : null));

        void MakeNext(PropPlace[] places, Flock flock) => flock.Job = flock.Made.Count == places.Length ? null : zone.Level.Jobs.Later(() =>
        {
            CurvedPlace made = Make(places[flock.Made.Count], flock.Offset);
            flock.Made.Add(made);
            MakeNext(places, flock);
            made.transform.SetParent(zone.Root, false);
            zone.Level.RaiseSpawned(made);
        });

        /// <summary>Under an inactive parent, so that all is set before its Awake.</summary>
        CurvedPlace Make(PropPlace place, Vector3 offset)
        {
            if (!asleep)
                (asleep = Objects.Child(zone.Root, "Asleep").transform).gameObject.SetActive(false);
            GameObject prefab = prefabFor(place);
            GameObject made = prefab ? Object.Instantiate(prefab, asleep) : MarkerObjects.Make(zone, place.Marker, asleep), root = made;
            if (prefab)
            {
                // What is moved to where it is drawn needs a parent that stays in logic space.
                if (CurvedPlace.IsCarried(made.transform))
                    made.transform.SetParent((root = Objects.Child(asleep, place.Name)).transform, false);
                MarkerObjects.Put(root.transform, place.Matrix);
            }
            root.name = place.Name;
            root.transform.localPosition += offset;
            CurvedPlace spawned = Objects.Unsaved(root).AddComponent<CurvedPlace>();
            spawned.Begin(zone, place, made, place.Anchor.ToUnity() + offset);
            return spawned;
        }
    }
}
