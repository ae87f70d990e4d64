"""Format or draw a fitted tree."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

lazy import matplotlib.pyplot as plt
lazy from matplotlib import font_manager, rcParams
lazy from matplotlib.axes import Axes

_CJK_FONT_PATTERN = re.compile(
    "Sans CJK|Sans SC|Han Sans|YaHei|PingFang|SimHei|Heiti|WenQuanYi|Arial Unicode"
)


class TreeNode(NamedTuple):
    """A node and its subtree. A leaf has one label and no children."""

    labels: list[str]
    sample_count: float
    children: list[TreeNode]

    def format_count(self) -> str:
        return f"{self.sample_count:,.15g}" if self.sample_count.is_integer() else f"{self.sample_count:,.6g}"


def build_tree[T: Hashable](counts: Mapping[T, float], splits: Sequence[tuple[list[T], list[T]]]) -> TreeNode:
    """Return the root of the tree whose splits are in preorder. ``counts`` has the labels in order."""
    remaining = iter(splits)

    def build_node(labels: list[T]) -> TreeNode:
        children = [build_node(side) for side in next(remaining)] if len(labels) > 1 else []
        one_line_names = [" ".join(str(label).splitlines()) for label in labels]
        return TreeNode(one_line_names, sum(counts[label] for label in labels), children)

    leaf_labels = {*splits[0][0], *splits[0][1]}
    return build_node([label for label in counts if label in leaf_labels])


def format_tree(root: TreeNode) -> str:
    def generate_lines(node: TreeNode, prefix: str, indent: str) -> Iterator[str]:
        names = ", ".join(node.labels)
        samples = "1 sample" if node.sample_count == 1 else f"{node.format_count()} samples"
        if not node.children:
            yield f"{prefix}{names}: {samples}"
            return
        yield f"{prefix}{len(node.labels)} classes, {samples}: {names}"
        yield from generate_lines(node.children[0], indent + "├── ", indent + "│   ")
        yield from generate_lines(node.children[1], indent + "└── ", indent + "    ")

    return "\n".join(generate_lines(root, "", ""))


def draw_tree(root: TreeNode, ax: Axes | None) -> Axes:
    """Draw one row per class, so that long names and a hundred classes stay legible."""
    class_count = len(root.labels)
    height = (class_count - 1).bit_length()
    if ax is None:
        figure_size = 2.6 + 0.9 * height + 0.1 * max(map(len, root.labels)), 0.8 + 0.35 * class_count
        ax = plt.subplots(figsize=figure_size, layout="constrained")[1]
    box = {"boxstyle": "round", "facecolor": "#e8f0f8", "edgecolor": "#4477aa"}
    leaves: list[str] = []

    def draw_node(node: TreeNode, depth: int) -> tuple[float, float]:
        if not node.children:
            leaves.append(f"{node.labels[0]} ({node.format_count()})")
            return height, len(leaves) - 1
        (left_x, left_y), (right_x, right_y) = (draw_node(child, depth + 1) for child in node.children)
        ax.plot(
            [left_x, depth, depth, right_x], [left_y, left_y, right_y, right_y], color="0.55", linewidth=1
        )
        middle, caption = (left_y + right_y) / 2, f"{len(node.labels)} classes\n{node.format_count()}"
        ax.text(depth, middle, caption, ha="center", va="center", fontsize=7, bbox=box)
        return depth, middle

    draw_node(root, 0)
    ax.set(xlim=(-0.5, height), ylim=(class_count - 0.5, -0.5), xticks=[], frame_on=False)
    ax.set_title("Classes and training samples at each node", fontsize=10, loc="left")
    ax.yaxis.tick_right()
    ax.tick_params(length=0)
    ax.set_yticks(range(class_count), leaves, parse_math=False, usetex=False, fontfamily=_get_font_families())
    return ax


def _get_font_families() -> list[str]:
    """Return the user's fonts, then an installed one for the Chinese characters that those lack."""
    cjk_fonts = filter(_CJK_FONT_PATTERN.search, font_manager.get_font_names())
    simplified_first = sorted(cjk_fonts, key=lambda name: (not name.endswith("SC"), name))
    return [*rcParams["font.family"], *simplified_first[:1]]
