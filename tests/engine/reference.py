"""A plain, slow reading of the rules. It shares no code with the engine."""

from collections import Counter

COLOURS = {"dark": "D", "milk": "M", "white": "W"}


def cells_of(x, y):
    return [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]


def beside(cell):
    x, y = cell
    return [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]


def faces_of(tile):
    faces = set()
    for _ in range(4):
        top_left, top_right, bottom_left, bottom_right = tile
        tile = bottom_left + top_left + bottom_right + top_right
        faces.add(tile)
    return faces


def areas_of(kinds):
    areas, left = [], set(kinds)
    while left:
        area = [left.pop()]
        for cell in area:
            for other in beside(cell):
                if other in left and kinds[other] == kinds[cell]:
                    left.remove(other)
                    area.append(other)
        areas.append(area)
    return areas


class Reference:
    """Follows a game. `rules` is a dict of every setting, with smarties and handicap as lists."""

    def __init__(self, rules):
        self.rules = rules
        self.sides = 3 if rules["players"] == 3 else 2
        self.kinds = {}
        self.tile_at = {}
        self.marked = set()
        self.placed = 0
        self.colours = []
        self.purses = Counter()
        for seat, smarties in enumerate(rules["smarties"]):
            self.purses[self.purse(seat)] += smarties

    def purse(self, seat):
        return seat % 2 if self.rules["shared_smarties"] and self.rules["players"] == 4 else seat

    def smarties(self, seat):
        return self.purses[self.purse(seat)]

    def contacts(self, x, y):
        """(corner, the kind that it touches) for each contact."""
        cells = cells_of(x, y)
        return [
            (corner, self.kinds[other])
            for corner, cell in enumerate(cells)
            for other in beside(cell)
            if other not in cells and other in self.kinds
        ]

    def placements(self, seat, hand):
        """The legal set, and whether the match is waived."""
        faces = set().union(*map(faces_of, hand))
        if not self.kinds:
            return {(face, 0, 0, False) for face in faces}, False
        near = range(-2, 2)
        spots = {(x + dx, y + dy) for x, y in self.kinds for dx in near for dy in near}
        lays, matched, stacks = set(), set(), set()
        for x, y in spots:
            covered = [cell in self.kinds for cell in cells_of(x, y)]
            if all(covered):
                stacks |= {(f, x, y, True) for f in self.stackable(seat, faces, x, y)}
            elif not any(covered) and (self.rules["half_offsets"] or x % 2 == y % 2 == 0):
                contacts = self.contacts(x, y)
                for face in faces if len(contacts) >= self.rules["min_contacts"] else ():
                    lays.add((face, x, y, False))
                    if any(face[corner] == kind for corner, kind in contacts):
                        matched.add((face, x, y, False))
        return (matched or lays) | stacks, not matched

    def stackable(self, seat, faces, x, y):
        under = {self.tile_at[cell] for cell in cells_of(x, y)}
        if not self.rules["stacking"] or not self.smarties(seat):
            return []
        if under & self.marked or len(under) < self.rules["stack_min_tiles"]:
            return []
        if self.rules["stack_match"] == "none":
            return faces
        beneath = list(enumerate(self.kinds[cell] for cell in cells_of(x, y)))
        pairs = self.contacts(x, y) if self.rules["stack_match"] == "beside" else beneath
        return [face for face in faces if any(face[corner] == kind for corner, kind in pairs)]

    def place(self, seat, face, x, y, stacked):
        for cell, kind in zip(cells_of(x, y), face, strict=True):
            self.kinds[cell], self.tile_at[cell] = kind, self.placed
        if stacked:
            self.secure(seat, self.placed)
        self.placed += 1

    def securable(self, seat, stacked):
        if not self.rules["securing"] or not self.smarties(seat):
            return set()
        if stacked and not self.rules["stack_and_secure"]:
            return set()
        return set(self.tile_at.values()) - self.marked

    def secure(self, seat, tile):
        self.marked.add(tile)
        self.purses[self.purse(seat)] -= 1

    def pick(self, colour):
        self.colours.append(COLOURS[colour])
        if len(self.colours) == 2:
            self.colours += set("DMW") - set(self.colours)

    def scores(self, placement=None):
        kinds = dict(self.kinds)
        if placement:
            kinds.update(zip(cells_of(*placement[1:3]), placement[0], strict=True))
        areas = areas_of(kinds)
        scores = [0] * self.sides
        for side, colour in enumerate(self.colours[: self.sides]):
            sizes = [len(area) for area in areas if kinds[area[0]] == colour]
            scores[side] = max(sizes, default=0) + self.rules["handicap"][side]
        if self.sides == 2 and len(self.colours) == 3 and self.rules["neutral_scoring"]:
            for area in areas:
                for side in self.owners(kinds, area) if kinds[area[0]] == self.colours[2] else ():
                    scores[side] += len(area)
        return scores

    def owners(self, kinds, area):
        touching = [other for cell in area for other in beside(cell) if other in kinds]
        if self.rules["neutral_contacts"] == "pieces":
            touching = set(touching)
        first, second = (sum(kinds[cell] == c for cell in touching) for c in self.colours[:2])
        if first != second:
            return [0] if first > second else [1]
        return [0, 1] if first and self.rules["neutral_ties"] == "both" else []

    def results(self):
        ranks = [[score] for score in self.scores()]
        if self.rules["tie_break"] == "next-area":
            for rank, colour in zip(ranks, self.colours, strict=False):
                sizes = [len(a) for a in areas_of(self.kinds) if self.kinds[a[0]] == colour]
                rank += sorted(sizes, reverse=True)[1:]
        return [(rank == max(ranks)) / ranks.count(max(ranks)) for rank in ranks]
