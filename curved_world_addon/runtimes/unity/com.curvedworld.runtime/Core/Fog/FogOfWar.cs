using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Fog of war over each zone of a world that was built with it. All points are logic points.</summary>
    public sealed class FogOfWar
    {
        /// <summary>Those who see, and the boxes that block them. Add and remove freely.</summary>
        public readonly List<FogViewer> Viewers = new List<FogViewer>();
        public readonly List<FogObstacle> Obstacles = new List<FogObstacle>();

        readonly WorldStream world;
        readonly Dictionary<ZoneStream, FogField> fields = new Dictionary<ZoneStream, FogField>();
        readonly Dictionary<ZoneStream, Job> reading = new Dictionary<ZoneStream, Job>();

        /// <summary>Starts to read the masks, which arrive in the world's updates. It may begin with the viewers marked in Blender.</summary>
        public FogOfWar(WorldStream world, bool useBuiltViewers = true)
        {
            this.world = world;
            foreach (ZoneStream zone in world.Zones.Where(zone => zone.Record.Fog != null))
            {
                reading[zone] = world.Jobs.Submit(() => Read(world.Source, zone.Record), field => Take(zone, field), float.NegativeInfinity);
                if (useBuiltViewers)
                    Viewers.AddRange(zone.Record.Fog.Viewers.Select(viewer => FogViewer.From(viewer, zone.Record.Name)));
            }
        }

        /// <summary>A zone's masks have been read.</summary>
        public event Action<ZoneStream, FogField> Loaded;

        /// <summary>Reads a zone's fog by itself, on any thread.</summary>
        public static FogField Read(IFileSource source, ZoneRecord zone)
        {
            var (fog, masks) = (zone.Fog, FogFile.Read(source, zone));
            var cells = new FogCells(fog.Cells, fog.Spacing, zone.Grid.Origin, fog.Heading, zone.Grid.WrapsX, zone.Grid.WrapsY);
            var field = new FogField(zone.Name, cells, masks.States, masks.Walls, fog.Hills ? masks.Heights : null, fog.Blurs);
            field.Alpha.Advance(1);
            return field;
        }

        /// <summary>Null if the zone has no fog, or until it is read. Upload all of its alpha once, and then what has changed.</summary>
        public FogField FieldOf(ZoneStream zone) => zone != null && fields.TryGetValue(zone, out FogField field) ? field : null;

        /// <summary>Casts the views that have changed, then fades each alpha: see <see cref="FogAlpha.Advance"/>.</summary>
        public void Update(float fadeShare)
        {
            foreach (FogField field in fields.Values)
            {
                field.Update(Viewers, Obstacles);
                field.Alpha.Advance(fadeShare);
            }
        }

        /// <summary>Reads at once any masks that have not arrived. A file that is refused fails the world.</summary>
        public void LoadNow()
        {
            try
            {
                while (reading.Count > 0 && world.Error == null)
                    Take(reading.Keys.First(), Read(world.Source, reading.Keys.First().Record));
            }
            catch (WorldFormatException refusal)
            {
                world.Fail(refusal.Message);
            }
        }

        /// <summary>As of the last update. Hidden off the map, and until the masks are read. A zone with no fog is visible.</summary>
        public FogState StateAt(Vector3 logic) => FieldAt(logic)?.StateAt(logic) ?? (HasFog(logic) ? FogState.Hidden : FogState.Visible);

        /// <inheritdoc cref="FogField.Sees"/>
        public bool Sees(FogViewer viewer, Vector3 logic) => FieldAt(logic)?.Sees(viewer, logic) ?? false;

        /// <inheritdoc cref="FogField.HasLineOfSight"/>
        public bool HasLineOfSight(Vector3 from, Vector3 to, double eyeHeight = 1.7) => FieldAt(to)?.HasLineOfSight(from, to, eyeHeight) ?? !HasFog(to);

        public bool IsBlocked(Vector3 logic) => FieldAt(logic)?.IsBlocked(logic) ?? false;

        /// <inheritdoc cref="FogField.SetBlocked"/>
        public void SetBlocked(ReadOnlySpan<Vector3> points, bool isBlocked = true)
        {
            LoadNow();
            foreach (FogField field in fields.Values)
                field.SetBlocked(points, isBlocked);
        }

        /// <summary>What has been explored in every zone, compressed, for a saved game. Obstacles are not in it.</summary>
        public byte[] SaveExplored() => FogSaves.Write(AllFields());

        /// <inheritdoc cref="FogSaves.Read"/>
        public bool RestoreExplored(byte[] saved) => FogSaves.Read(saved, AllFields());

        FogField[] AllFields()
        {
            LoadNow();
            return world.Zones.Select(FieldOf).Where(field => field != null).ToArray();
        }

        FogField FieldAt(Vector3 logic) => FieldOf(world.ZoneAt(logic));

        bool HasFog(Vector3 logic) => world.ZoneAt(logic)?.Record.Fog != null;

        void Take(ZoneStream zone, FogField field)
        {
            reading[zone].Cancel();
            reading.Remove(zone);
            fields[zone] = field;
            Loaded?.Invoke(zone, field);
        }
    }
}
