"""Workspaces without git. A tree is a number, and its content a mapping of paths to what was last written there."""

from collections import defaultdict
from itertools import count

from teamrun.domain.snapshot import Snapshot

MARKERS = "<<<<<<<"


class Files:
    def __init__(self):
        self.trees = defaultdict(int)
        """By workspace."""
        self._contents, self._numbers, self._edits = [{}], {frozenset(): 0}, count(1)

    def tree_of(self, content):
        if (key := frozenset(content.items())) not in self._numbers:
            self._numbers[key] = len(self._contents)
            self._contents.append(content)
        return f"tree{self._numbers[key]}"

    def content(self, tree):
        return self._contents[int(tree.removeprefix("tree"))]

    def at(self, root):
        return self._contents[self.trees[root]]

    def snapshot(self, root):
        return Snapshot(root=root, tree=f"tree{self.trees[root]}")

    def put(self, root, tree):
        self.trees[root] = int(tree.removeprefix("tree"))

    def write(self, root, path="app.py", text=None):
        self.put(root, self.tree_of(self.at(root) | {path: text or next(self._edits)}))

    def changed(self, before, after):
        before, after = self.content(before), self.content(after)
        return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))

    def merge(self, base, yours, theirs):
        """The merged tree, and the paths that got markers."""
        merged, own, conflicts = dict(self.content(theirs)), self.content(yours), []
        for path in self.changed(base, yours):
            clashes = merged.get(path) not in {self.content(base).get(path), own.get(path)}
            conflicts += [path] * clashes
            merged[path] = MARKERS if clashes else own.get(path)
        return self.tree_of({path: text for path, text in merged.items() if text}), conflicts
