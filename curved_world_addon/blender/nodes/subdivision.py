"""Subdivides the faces of a mesh that would sag, and no others.

Each round measures the faces that are left, sets aside those that are close enough, and halves
the rest. An edge beside a face that was set aside is pinned: its new vertices stay on the straight
warped edge, so no crack opens between the two.
"""

from typing import Any

from .graph import Graph, new_tree

#: The point attribute in which a subdivided mesh carries its warped positions.
WARPED = "curved_world_warped"
_PINNED, _SPLIT = "curved_world_pinned", "curved_world_split"
#: No chord under Safe Length sags by the tolerance, nor one under Open Length away from any dome.
LIMITS = {"Tolerance": "Float", "Safe Length": "Float", "Open Length": "Float"}
_ROUNDS = 12
_MOST_FACES = 100_000  # that one round will split
# A face strays farther than the middles of its edges, and a pinned edge adds its own share.
_SHARE_OF_TOLERANCE = 1 / 3


def _on(graph: Graph, domain: str, field: Any, kind: str = "FLOAT") -> Any:
    return graph.value("GeometryNodeFieldOnDomain", field, domain=domain, data_type=kind)


def _count(graph: Graph, mesh: Any, domain: str, field: Any) -> Any:
    named = {"Attribute": field}
    return graph.node("GeometryNodeAttributeStatistic", mesh, named=named, domain=domain).outputs[
        "Sum"
    ]


def _stored(graph: Graph, mesh: Any, name: str, value: Any, where: Any = True) -> Any:
    domain = {WARPED: "POINT", _PINNED: "EDGE", _SPLIT: "FACE"}[name]
    options = {"domain": domain, "data_type": "FLOAT_VECTOR" if name == WARPED else "BOOLEAN"}
    return graph.value("GeometryNodeStoreNamedAttribute", mesh, where, name, value, **options)


def _separated(graph: Graph, mesh: Any, domain: str, selection: Any) -> Any:
    return graph.node("GeometryNodeSeparateGeometry", mesh, selection, domain=domain).outputs


def with_free_normals(graph: Graph, mesh: Any, normal: Any = None) -> Any:
    """The mesh with `normal`, or its own, stored as plain vectors that no later node skews."""
    named = {"Mesh": mesh, "Custom Normal": normal or graph.value("GeometryNodeInputNormal")}
    node = graph.node("GeometryNodeSetMeshNormal", named=named, mode="FREE", domain="CORNER")
    return node.outputs[0]


def _sagging_group(name: str, warp: Any) -> Any:
    """A face field: whether the middle of an edge or a diagonal is too far from its warp."""
    graph = Graph(new_tree(name, {"Tolerance": "Float"}, {"Sags": "Float"}))
    limit = graph.math("MULTIPLY", graph.begin("Corners")["Tolerance"], _SHARE_OF_TOLERANCE)
    logic = graph.moved(graph.position(), graph.own_matrix())
    ends = [_on(graph, "POINT", f, "FLOAT_VECTOR") for f in (logic, graph.call(warp, logic)[0])]
    faults = []
    for offset, label in ((1, "Edge"), (2, "Diagonal")):
        graph.section(label)
        index = graph.node("GeometryNodeOffsetCornerInFace", named={"Offset": offset}).outputs[0]
        options: dict[str, Any] = {"domain": "CORNER", "data_type": "FLOAT_VECTOR"}
        others = [graph.value("GeometryNodeFieldAtIndex", end, index, **options) for end in ends]
        middle, chord = (
            graph.vector("MULTIPLY", graph.vector("ADD", *pair), (0.5, 0.5, 0.5))
            for pair in zip(ends, others, strict=True)
        )
        true = graph.call(warp, middle, graph.vector("DISTANCE", ends[0], others[0]))
        sags = graph.math("GREATER_THAN", graph.vector("DISTANCE", true["Position"], chord), limit)
        faults.append(graph.math("MAXIMUM", sags, true["Too Coarse"]))
    graph.section("Face")
    share = _on(graph, "CORNER", graph.math("MAXIMUM", *faults))
    return graph.finish(graph.math("GREATER_THAN", share, 0.0))


def _parted(graph: Graph, mesh: Any, chosen: Any) -> Any:
    """The chosen faces and the others, with the edges between them pinned."""
    beside_others = _on(graph, "FACE", graph.math("SUBTRACT", 1.0, chosen), "BOOLEAN")
    return _separated(graph, _stored(graph, mesh, _PINNED, True, beside_others), "FACE", chosen)


def _refined(graph: Graph, mesh: Any, sags: Any, warped: Any) -> Any:
    graph.section("Rounds")
    first = graph.node("GeometryNodeRepeatInput", _ROUNDS)
    last = graph.node("GeometryNodeRepeatOutput")
    first.pair_with_output(last)
    last.repeat_items.new("GEOMETRY", "Finished")
    graph.tree.links.new(mesh, first.inputs["Geometry"])
    rest = _stored(graph, first.outputs["Geometry"], _SPLIT, sags)
    split = graph.attribute(_SPLIT, "BOOLEAN")[0]
    affordable = graph.math("LESS_THAN", _count(graph, rest, "FACE", split), _MOST_FACES)
    split = graph.math("MULTIPLY", split, affordable)
    rest, finished = _parted(graph, rest, split)
    rest = graph.value("GeometryNodeSubdivideMesh", rest, 1)
    pinned = _on(graph, "EDGE", graph.attribute(_PINNED, "FLOAT")[0])
    rest = _stored(graph, rest, WARPED, warped, graph.math("LESS_THAN", pinned, 1e-6))
    graph.tree.links.new(rest, last.inputs["Geometry"])
    graph.tree.links.new(graph.joined(first.outputs["Finished"], finished), last.inputs["Finished"])
    return graph.joined(last.outputs["Finished"], last.outputs["Geometry"])


def _is_long(graph: Graph, given: Any, warp: Any) -> Any:
    """An edge field: whether a face beside it is large enough that it might sag."""
    ends = graph.node("GeometryNodeInputMeshEdgeVertices", hide=True).outputs
    own = graph.own_matrix()
    edge = graph.turned(graph.vector("SUBTRACT", ends[2], ends[3]), own)
    # A quad's diagonal is at most two edges long.
    span = graph.math("MULTIPLY", graph.vector("LENGTH", edge), 2.0)
    reach = graph.math("MULTIPLY", span, 3.0)  # covers a face of which this is the longest edge
    in_dome = graph.call(warp, graph.moved(graph.position(), own), reach)["In Dome"]
    safe = graph.switch(in_dome, given["Open Length"], given["Safe Length"], "Safe", "FLOAT")
    return graph.math("GREATER_THAN", span, safe)


def subdivision_group(prefix: str, position: Any, warp: Any) -> Any:
    """Gives a mesh, still flat, and whether it was subdivided and so has `WARPED`."""
    inputs = {"Mesh": "Geometry"} | LIMITS
    graph = Graph(new_tree(f"{prefix}Subdivide", inputs, {"Mesh": "Geometry", "Done": "Bool"}))
    given = graph.begin("Long Faces")
    mesh = given["Mesh"]
    is_ngon = graph.math("GREATER_THAN", graph.value("GeometryNodeInputMeshFaceNeighbors"), 4.0)
    long = graph.math("ADD", _on(graph, "EDGE", _is_long(graph, given, warp)), is_ngon)
    marked = _stored(graph, mesh, _SPLIT, graph.math("GREATER_THAN", long, 0.0))
    is_suspect = graph.attribute(_SPLIT, "BOOLEAN")[0]
    # A radius that is dragged through zero would use every round, and to no purpose.
    hopeful = graph.math("GREATER_THAN", given["Safe Length"], given["Tolerance"])
    count = _count(graph, marked, "FACE", is_suspect)
    suspects = graph.switch(hopeful, 0.0, count, "Hopeful", "FLOAT")

    graph.section("Any Sagging Face")
    sags = graph.call(_sagging_group(f"{prefix}Sags", warp), given["Tolerance"])[0]
    is_short = graph.math("SUBTRACT", 1.0, is_suspect)
    measured = graph.value("GeometryNodeDeleteGeometry", marked, is_short, domain="FACE")
    measured = graph.value("GeometryNodeTriangulate", measured, is_ngon)
    needed = graph.switch(suspects, 0.0, _count(graph, measured, "FACE", sags), "Measure", "FLOAT")

    graph.section("Loose Parts")
    warped = graph.call(position)[0]
    simple = _stored(graph, with_free_normals(graph, marked), WARPED, warped)
    unused = graph.math("LESS_THAN", graph.value("GeometryNodeInputMeshEdgeNeighbors"), 1.0)
    alone = graph.math("LESS_THAN", graph.value("GeometryNodeInputMeshVertexNeighbors"), 1.0)
    wires, _ = _separated(graph, simple, "EDGE", unused)
    points, _ = _separated(graph, simple, "POINT", alone)
    long_faces, short_faces = _parted(graph, simple, is_suspect)
    # Subdivide Mesh would fill the notches of a concave n-gon, and round off a folded quad.
    scale = graph.node("FunctionNodeSeparateTransform", graph.own_matrix()).outputs["Scale"]
    fold = graph.math("DIVIDE", given["Tolerance"], graph.vector("LENGTH", scale))
    is_flat = graph.value("GeometryNodeInputMeshFaceIsPlanar", fold)
    is_awkward = graph.math("ADD", is_ngon, graph.math("SUBTRACT", 1.0, is_flat))
    long_faces = graph.value("GeometryNodeTriangulate", long_faces, is_awkward, quad_method="FIXED")
    refined = _refined(graph, long_faces, sags, warped)

    graph.section("Result")
    refined = graph.joined(short_faces, refined, wires, points)
    for name in (_PINNED, _SPLIT):
        refined = without(graph, refined, name)
    return graph.finish(graph.switch(needed, mesh, refined, "Subdivided"), needed)


def without(graph: Graph, geometry: Any, attribute: str) -> Any:
    node = graph.node("GeometryNodeRemoveAttribute", geometry, named={"Name": attribute}, hide=True)
    return node.outputs[0]
