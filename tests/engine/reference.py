"""A simple, slow implementation of docs/rules.md, which shares no code with the engine."""

import copy
from collections import Counter
from functools import cached_property
from types import SimpleNamespace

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
    """The state of one game. A test makes each move in it, and compares it with the engine.

    `rules` is a dict of every setting, with smarties and handicap as lists. The shipped house rules
    are written out here. `others` holds any further ones, as functions with the names that
    a rule's file gives them.
    """

    def __init__(self, rules, turns=None, others=()):
        self.rules, self.turns, self.others = rules, turns, others
        self.house = {}
        for text in rules["house_rules"]:
            if "@" not in text:
                self.house[text.partition(":")[0]] = int(text.partition("=")[2])
        seats = list(range(rules["players"]))
        named = {"clockwise": seats, "snake": seats + seats[::-1]}
        self.order = self.first_order = named.get(str(rules["turn_order"]), rules["turn_order"])
        self.moves = []  # by turn: the seat, the face, x, y, and whether it was stacked
        self.gained = 0  # on the latest turn
        self.before = []  # by turn, the table and the colours just before its tile
        self.house_waived = self.house_forbade = False
        self.sides = 3 if rules["players"] == 3 else 2
        self.kinds = {}
        self.tile_at = {}
        self.marked = set()
        self.placed = 0
        self.colours = []
        self.pools = Counter()
        for seat, smarties in enumerate(rules["smarties"]):
            self.pools[self.pool(seat)] += smarties

    def functions(self, name):
        return [other for other in self.others if other.__name__ == name]

    def seat_on(self, turn):
        if 0 <= turn < len(self.moves):
            return self.moves[turn][0]
        return (self.order if turn >= 0 else self.first_order)[turn % len(self.order)]

    def end_turn(self):
        """Return whether the game is over. If it is not, settle who begins a new round."""
        players, table = self.rules["players"], ReferenceTable(self, self.placed - 1)
        points = self.area_points(self.kinds, self.colours, areas_of(self.kinds))
        ends = [max(points) >= self.house.get("target_score", 10**6)]
        ends += [rule(table) for rule in self.functions("game_over") if self.placed > 1]
        if self.placed == self.turns or (self.placed > 1 and any(ends)):
            return True
        if self.placed % players == 0:
            first = self.order[0]
            if (self.turns - self.placed) // players <= self.house.get("leader_begins", 0):
                first = max(self.order, key=lambda seat: points[seat % self.sides])
            for rule in self.functions("starting_seat"):
                first = rule(table)
            if "leader_begins" in self.house or self.functions("starting_seat"):
                self.order = [(first + later) % players for later in range(players)]
        return False

    def hand_sizes(self):
        """Return the sizes between turns. No seat holds more tiles than it has turns to come."""
        to_come = [self.seat_on(turn) for turn in range(self.placed, self.turns)]
        most = self.rules["hand_size"]
        return [min(most, to_come.count(seat)) for seat in range(self.rules["players"])]

    def pool(self, seat):
        return seat % 2 if self.rules["shared_smarties"] and self.rules["players"] == 4 else seat

    def smarties(self, seat):
        return self.pools[self.pool(seat)]

    def contacts(self, x, y):
        """Return (corner, the kind that it touches) for each contact of a spot."""
        cells = cells_of(x, y)
        return [
            (corner, self.kinds[other])
            for corner, cell in enumerate(cells)
            for other in beside(cell)
            if other not in cells and other in self.kinds
        ]

    def placements(self, seat, hand):
        """Return the set of legal placements, and whether the match is waived."""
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
        legal = (matched or lays) | stacks
        allowed = {move for move in legal if self.allows(seat, *move)}
        self.house_waived, self.house_forbade = not allowed, bool(allowed and legal - allowed)
        return allowed or legal, not matched

    def allows(self, seat, face, x, y, stacked):
        own = [move[-1] for move in self.moves if move[0] == seat]
        if stacked and self.turns - self.placed <= self.house.get("calm_finish", 0):
            return False
        if stacked and any(own[::-1][: self.house.get("stack_cooldown", 0)]):
            return False
        if "small_table" in self.house:
            spans = (max(at) - min(at) + 1 for at in zip(*self.kinds, *cells_of(x, y), strict=True))
            if max(spans) > self.house["small_table"]:
                return False
        move, rules = self.shown(seat, face, x, y, stacked), self.functions("allowed")
        return all(allowed(ReferenceTable(self, self.placed), move) for allowed in rules)

    def shown(self, seat, face, x, y, stacked):
        pieces = tuple(map(".DMW".index, face))
        return SimpleNamespace(
            seat=seat, side=seat % self.sides, x=x, y=y, stacked=stacked, pieces=pieces
        )

    def gain(self, move):
        table = ReferenceTable(self, self.placed - 1)
        gain = sum(rule(table, move) for rule in self.functions("smarties_gained"))
        if "smartie_back" in self.house and not move.stacked and self.placed > 2:
            before, after = (table.score(move.side, self.placed - back) for back in (2, 1))
            gain += after - before >= self.house["smartie_back"]
        return min(gain, 96 - self.smarties(move.seat))

    def house_points(self, side, sizes):
        points = self.house.get("smartie_bonus", 0) * self.side_smarties(side)
        points += sum(sorted(sizes, reverse=True)[1 : self.house.get("more_areas", 0)])
        upper = "".join(face for _, face, _, _, stacked in self.moves if stacked)
        points += self.house.get("upper_level", 0) * upper.count(self.colours[side])
        rules = self.functions("points")
        return points + sum(rule(ReferenceTable(self, self.placed - 1), side) for rule in rules)

    def side_smarties(self, side):
        return sum(n for pool, n in self.pools.items() if pool % self.sides == side)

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
        self.before.append((self.kinds.copy(), self.colours.copy()))
        for cell, kind in zip(cells_of(x, y), face, strict=True):
            self.kinds[cell], self.tile_at[cell] = kind, self.placed
        if stacked:
            self.secure(seat, self.placed)
        self.moves.append((seat, face, x, y, stacked))
        self.placed += 1
        self.gained = self.gain(self.shown(*self.moves[-1])) if self.placed > 1 else 0
        self.pools[self.pool(seat)] += self.gained

    def securable(self, seat, stacked):
        if not self.rules["securing"] or not self.smarties(seat):
            return set()
        if stacked and not self.rules["stack_and_secure"]:
            return set()
        return set(self.tile_at.values()) - self.marked

    def secure(self, seat, tile):
        self.marked.add(tile)
        self.pools[self.pool(seat)] -= 1

    def pick(self, colour):
        self.colours.append(COLOURS[colour])
        if len(self.colours) == 2:
            self.colours += set("DMW") - set(self.colours)

    def scores(self, placement=None):
        if placement:
            after = copy.copy(self)
            for name in ("kinds", "tile_at", "marked", "pools", "moves", "before"):
                setattr(after, name, getattr(self, name).copy())
            after.place(self.seat_on(self.placed), *placement)
            return after.scores()
        areas = areas_of(self.kinds)
        scores = self.area_points(self.kinds, self.colours, areas)
        for side, colour in enumerate(self.colours[: self.sides]):
            sizes = [len(area) for area in areas if self.kinds[area[0]] == colour]
            scores[side] += self.rules["handicap"][side] + self.house_points(side, sizes)
        return scores

    def area_points(self, kinds, colours, areas):
        points = [0] * self.sides
        for side, colour in enumerate(colours[: self.sides]):
            points[side] = max((len(a) for a in areas if kinds[a[0]] == colour), default=0)
        if self.sides == 2 and len(colours) == 3 and self.rules["neutral_scoring"]:
            for area in areas:
                for side in self.owners(kinds, area) if kinds[area[0]] == colours[2] else ():
                    points[side] += len(area)
        return points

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


class ReferenceTable:
    """The `table` that a house rule is given, computed from a `Reference`."""

    def __init__(self, game, turn):
        self.game, self.turn, self.turns = game, turn, game.turns
        self.players, self.sides = game.rules["players"], game.sides
        self.neutral = self.colour(2) if game.sides == 2 else 0
        xs, ys = zip(*game.kinds, strict=True)
        self.left, self.right, self.top, self.bottom = min(xs), max(xs), min(ys), max(ys)
        self.seat_on, self.smarties = game.seat_on, game.smarties
        self.side_smarties, self.scored = game.side_smarties, {}

    @cached_property
    def areas(self):
        areas = areas_of(self.game.kinds)
        areas.sort(key=lambda area: (-len(area), min((y, x) for x, y in area)))
        return [[area for area in areas if self.kind_at(*area[0]) == k] for k in range(4)]

    @cached_property
    def sizes(self):
        return [list(map(len, areas)) for areas in self.areas]

    def rank_at(self, x, y):
        areas = self.areas[self.kind_at(x, y)]
        return next((rank for rank, area in enumerate(areas) if (x, y) in area), -1)

    def height_at(self, x, y):
        return sum((x, y) in cells_of(*move[2:4]) for move in self.game.moves)

    def turn_at(self, x, y):
        return self.game.tile_at.get((x, y), -1)

    def smartie_at(self, x, y):
        return self.turn_at(x, y) in self.game.marked

    def move(self, turn):
        return self.game.shown(*self.game.moves[turn])

    def side_of(self, seat):
        return seat % self.sides

    def colour(self, side):
        return ".DMW".index(self.game.colours[side]) if side < len(self.game.colours) else 0

    def kind_at(self, x, y):
        return ".DMW".index(self.game.kinds.get((x, y), "."))

    def area(self, kind, rank):
        return sum(self.sizes[kind][rank : rank + 1])

    def area_count(self, kind):
        return len(self.sizes[kind])

    def stacked(self, turn):
        return 0 <= turn < self.game.placed and self.game.moves[turn][-1]

    def score(self, side, turn):
        game, after = self.game, min(max(turn + 1, 0), self.game.placed)
        if after not in self.scored:
            kinds, colours = [*game.before, (game.kinds, game.colours)][after]
            self.scored[after] = game.area_points(kinds, colours, areas_of(kinds))
        return self.scored[after][side]
