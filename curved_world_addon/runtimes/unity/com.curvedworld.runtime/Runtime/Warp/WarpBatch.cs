using System.Collections.Generic;
using Unity.Collections;
using UnityEngine;
using UnityEngine.Jobs;

namespace CurvedWorld.Unity
{
    /// <summary>The children of every enabled Warpable, and the job that warps and moves them.</summary>
    sealed class WarpBatch
    {
        readonly List<Visual> visuals = new List<Visual>();
        readonly List<ZoneWarp> warps = new List<ZoneWarp>();
        TransformAccessArray transforms;

        public Visual Add(Warpable owner, Transform child)
        {
            if (visuals.Count == 0)
                transforms = new TransformAccessArray(64);
            var visual = new Visual { Owner = owner, Child = child, Offset = child.localPosition, Turn = child.localRotation, Index = visuals.Count };
            visuals.Add(visual);
            transforms.Add(child);
            return visual;
        }

        public void Remove(Visual visual)
        {
            Visual last = visuals[visual.Index] = visuals[visuals.Count - 1];
            last.Index = visual.Index;
            visuals.RemoveAt(visuals.Count - 1);
            transforms.RemoveAtSwapBack(visual.Index);
            if (visuals.Count == 0)
                transforms.Dispose();
        }

        public void Place(IWarpedWorld world)
        {
            if (visuals.Count == 0)
                return;
            using NativeArray<Order> orders = Orders(world);
            using NativeArray<double> tables = Tables();
            new PlaceJob { Orders = orders, Tables = tables }.Schedule(transforms).Complete();
        }

        NativeArray<Order> Orders(IWarpedWorld world)
        {
            var orders = new NativeArray<Order>(visuals.Count, Allocator.TempJob);
            warps.Clear();
            Warpable owner = null;
            Order order = default;
            Vector3 scale = default;
            foreach (Visual visual in visuals)
            {
                if (visual.Owner.World != null && visual.Owner.World != world)
                    continue;
                if (!ReferenceEquals(visual.Owner, owner))
                {
                    owner = visual.Owner;
                    order.Placing = owner.Locate(world);
                    order.IsWanted = float.IsFinite(order.Placing.Position.LengthSquared());
                    order.Table = TableOf(owner.Zone?.Warp);
                    scale = owner.transform.lossyScale;
                }
                (order.Offset, order.Turn) = (Vector3.Scale(visual.Offset, scale), visual.Turn);
                orders[visual.Index] = order;
            }
            return orders;
        }

        // The tables begin with a line of zeros, which is a warp with no kernels.
        int TableOf(ZoneWarp warp)
        {
            if (warp == null)
                return 0;
            if (!warps.Contains(warp))
                warps.Add(warp);
            return StartOf(warps.IndexOf(warp));
        }

        int StartOf(int number)
        {
            int start = WarpTable.Width;
            for (int before = 0; before < number; before++)
                start += warps[before].Numbers.Length;
            return start;
        }

        NativeArray<double> Tables()
        {
            var tables = new NativeArray<double>(StartOf(warps.Count), Allocator.TempJob);
            for (int number = 0; number < warps.Count; number++)
                warps[number].Numbers.CopyTo(tables.AsSpan().Slice(StartOf(number)));
            return tables;
        }

        /// <summary>A child, and its pose under its Warpable before any warp.</summary>
        public sealed class Visual
        {
            public Warpable Owner;
            public Transform Child;
            public Vector3 Offset;
            public Quaternion Turn;
            public int Index;
        }

        struct Order
        {
            public Placing Placing;
            public Vector3 Offset;
            public Quaternion Turn;
            /// <summary>Where its warp starts among the tables.</summary>
            public int Table;
            public bool IsWanted;
        }

        struct PlaceJob : IJobParallelForTransform
        {
            [ReadOnly] public NativeArray<Order> Orders;
            [ReadOnly] public NativeArray<double> Tables;

            public void Execute(int index, TransformAccess child)
            {
                Order order = Orders[index];
                if (!order.IsWanted || !child.isValid)
                    return;
                Vector3 drawn = order.Placing.Drawn(new WarpTable(Tables.AsReadOnlySpan().Slice(order.Table)), out var turn).ToUnity();
                var rotation = new Quaternion(turn.X, turn.Y, turn.Z, turn.W);
                child.SetPositionAndRotation(drawn + rotation * order.Offset, rotation * order.Turn);
            }
        }
    }
}
