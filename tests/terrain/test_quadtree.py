import numpy as np
import pytest

from curved_world_addon.terrain.quadtree import Quadtree, level_start


@pytest.mark.parametrize(
    ("cells", "leaf_level"),
    [((1, 1), 0), ((4, 4), 0), ((5, 2), 1), ((402, 343), 7), ((2048, 8), 9)],
)
def test_the_root_is_the_smallest_that_covers_the_map(cells, leaf_level):
    tree = Quadtree(cells)
    assert tree.leaf_level == leaf_level
    assert tree.node_cells(leaf_level) == 4
    assert tree.counts(0) == (1, 1)
    assert tree.counts(leaf_level) == tuple(np.ceil(np.divide(cells, 4)))


def test_nodes_are_numbered_level_by_level_and_row_by_row():
    tree = Quadtree((50, 30))
    nodes = [(level, x, y) for level in range(5) for y, x in np.ndindex(2**level, 2**level)]
    assert [tree.index(*node) for node in nodes] == list(range(tree.node_count))
    assert np.array_equal(np.transpose(tree.locate(np.arange(len(nodes)))), nodes)
    assert [level_start(level) for level in range(5)] == [0, 1, 5, 21, 85]
