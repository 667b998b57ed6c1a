"""Compiled code does what Python does, raises where Python raises, or is refused with a cure."""

import builtins
import re
import textwrap
import traceback

import numpy as np
import pytest
from both import act_quietly, pair, plain

from bandit_agents import JitError

pytestmark = pytest.mark.slow

PROGRAMS = {
    "types that change": {
        "start": """
            self.total = 0
            self.sums = [0] * 3
            self.last = None
            self.log = []
            self.phase = "explore"
            self.whole = np.zeros(2, int)
        """,
        "body": """
            self.total += rng.random()
            self.sums[self.case % 3] += 0.25
            self.whole[0] += 1.75
            if self.last is not None:
                self.log.append((self.case, a - self.last))
            self.last = a * self.total
            if not hasattr(self, "first"):
                self.first = self.total
            self.later = getattr(self, "later", 0) + 1
            self.phase = "commit" if self.phase == "explore" and self.case > 1 else self.phase
            self.case += 1
        """,
    },
    "numbers that become arrays": {
        "start": "self.mean = self.squares = 0",
        "body": """
            self.mean = 0.9 * self.mean + a
            self.squares += a**2
            self.same = self.squares
            total = 0
            for row in m:
                total += row
            self.out = total, sum(w * row for w, row in zip(p, m)), max(m, key=np.sum)
            if self.case == 2:
                self.mean = 0.0
            self.case += 1
        """,
    },
    "aliases and overlaps": {
        "start": """
            self.same = self.a
            self.row = self.m[0]
            self.also = self.items
            self.grid = [[0.0] * 2] * 2
        """,
        "body": """
            self.same += 1
            m -= m[0] / 2
            a[1:] += a[:-1]
            p[1:] = p[:-1]
            a[k] += 1
            a[a > 5] = 0
            m[:, [0, 2]] = s
            m[m < 0] *= -1
            m[[0, 1], [1, 1]] = [x, n]
            p[0], p[4] = p[4] + 1, p[0]
            self.also += [x]
            items[1:3] = [9.0]
            del items[0]
            items.insert(1, len(self.also))
            items.sort(reverse=True)
            self.grid[0][1] += 1
            self.before = a * self.bump()
            diagonal, column, flat = np.diag(s), p[::2].reshape(-1, 1), p[::2].ravel()
            np.fill_diagonal(s, self.row.sum())
            p += 1
            summed = [1.0]
            summed += a
            self.views = diagonal + 0, column + 0, flat, summed
        """,
        "outside": "Agent = type('Base', (Agent,), {'bump': lambda self: self.a.fill(2) or 1})",
    },
    "loops and functions": {
        "outside": """
            CALLS = 0
            SCALE = [2.0]

            def scaled(value, by=None, *more, **named):
                global CALLS
                CALLS += 1
                return value * (SCALE[0] if by is None else by) + len(more) + CALLS

            @functools.lru_cache
            def slow(n):
                return n * n
        """,
        "body": """
            for i in range(n):
                if i % 2:
                    continue
                last = i
                if i > 3 + self.case:
                    break
            else:
                last = -1
            while (half := x / 2) > 0.1:
                x = half
            else:
                x += 100
            def shifted(value, by=last):
                return value + by + n
            last = n = 50
            twice = lambda f, value: f(f(value))
            (first, second), third = a[:2], slow(n)
            with np.errstate(divide="ignore"):
                import math as maths
                self.out = last, x, twice(shifted, 1), maths.e
            self.drawn = scaled(by=rng.random(), value=rng.random())
            self.more = scaled(first), scaled(second, 1, 2, 3), third
            self.case += 2
        """,
    },
    "classes": {
        "outside": """
            class Mode(enum.Enum):
                ON = 1
                OFF = 2

            Pull = namedtuple("Pull", "arm loss")

            @dataclass
            class Stats:
                n: int = 0
                seen: list = field(default_factory=list)
                arms: list = field(default_factory=list)

                def __post_init__(self):
                    self.__hidden = 1

                @property
                def mean(self):
                    return sum(self.seen) / self.n * self.__hidden

            class Learner:
                rate = 0.5
                made = 0

                def __init__(self, size):
                    self.w = np.ones(size)
                    Learner.made += 1

                def __call__(self, g):
                    self.w *= self.step(g)

                @staticmethod
                def step(g):
                    return 1 - g / 10

            class Quick(Learner):
                def __call__(self, g):
                    super(Quick, self).__call__(g)
                    super().__call__(g * self.rate)
                    self.rate = self.rate / 2
        """,
        "start": """
            self.mode = Mode.ON
            self.learners = [Quick(5)]
            self.stats = Stats()
            self.schedule = lambda t: x / t
            x = 3
        """,
        "body": """
            self.learners.append(Quick(len(a)))
            for learner in self.learners:
                learner(a)
            self.newest = self.learners[-1]
            self.mode = Mode.OFF if self.mode is Mode.ON else Mode.ON
            if self.mode == Mode.ON:
                self.stats = Stats(n=1)
            self.stats.n += 1
            self.stats.seen.append(self.schedule(n))
            self.stats.arms.append(2)
            self.out = self.stats.mean, Learner.made, a[self.stats.arms[0]], self.newest is learner
            self.pull = Pull(1, loss=x)
        """,
    },
    "containers": {
        "start": """
            self.by_arm = defaultdict(list)
            self.counts = Counter()
            self.heap = [(i // 2, -float(i)) for i in range(0, 12, 2)]
            self.recent = deque(maxlen=3)
            self.active = set(range(30))
            self.table = {i: 0 for i in range(30)}
            self.config = {"eta": 0.5, "arm": 1, "mode": "fast", "seen": []}
        """,
        "body": """
            arm = int(rng.integers(3))
            self.by_arm[arm].append(x)
            self.counts[arm, self.case % 2] += 1
            self.recent.append(a * self.case)
            self.active.discard(arm)
            self.also = self.active
            self.active -= {self.case + 10}
            self.some = self.active & {1, 2, 10} | {n}
            self.recent.rotate(-1)
            heapq.heappush(self.heap, (arm, x))
            heapq.heapify(items)
            self.least = heapq.heappop(self.heap), {"arm": arm, "loss": x}
            self.table.pop(self.case)
            self.table[100 + self.case] = self.table.setdefault(29, 5) + 0.5
            for key, value in self.table.items():
                self.table[key] = value + key
            self.mean = np.mean(self.recent, axis=0)
            if self.config["mode"] == "fast" and "arm" in self.config:
                self.config["eta"] *= a[self.config["arm"]] + self.config.get("bonus", 0)
                self.config["seen"].append(x)
            self.case += 1
        """,
    },
}


def state_of(agent):
    held = vars(agent).items()
    ours = ("rules", "rng", "schedule")
    return {name: plain(one) for name, one in held if name[0] != "_" and name not in ours}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("looking", ["in each round", "at the end"])
def test_a_program_leaves_the_state_that_python_does(name, looking, tmp_path):
    python, compiled = pair(tmp_path, **PROGRAMS[name])
    for t in range(5):
        python.act()
        compiled.act()
        if looking == "in each round" or t == 4:
            assert state_of(compiled) == state_of(python)


ERRORS = """
    x / zero
    n // zero
    x % zero
    zero**-1.0
    math.log(zero)
    math.sqrt(-x)
    math.exp(1000 * x)
    x**1000
    int(a[0] / zero)
    int(math.nan * x)
    round(math.inf * x)
    k ** -k
    a[n]
    a[-n]
    m[zero, n]
    a[k + 2]
    a[k[:2] > 0]
    items[n]
    items[:0].pop()
    items.index(n)
    max(items[:0])
    a[:0].min()
    {1: 2}[n]
    a + a[:2]
    m @ a
    m.reshape(n, -1)
    m.sum(axis=n)
    np.zeros(-n)
    np.array([a, a[:2]])
    bool(a > 0)
    rng.choice(5, p=a)
    rng.choice(5, p=2 * p)
    rng.choice(n, p=p)
    rng.choice(5, p=p / zero)
    rng.integers(zero)
    rng.beta(zero, 1)
    rng.normal(0, -x)
    optimize.brentq(math.exp, 0, 1)
    np.linalg.inv(s * zero)
    self.never + 1
    unset + 1
    nothing + 1
    list(zip(a, items, strict=True))
"""
STATEMENTS = [
    "a[n] = 0",
    "a[:2] = p",
    "a += a[:2]",
    "items[n] = 0",
    "i, j = items",
    "k[0] = math.nan",
]
STATEMENTS += ["for key in d: d[key + 1] = 0", "for key, v in d.items(): del d[key]"]
STATEMENTS += ["assert zero, f'{n}'", "raise KeyError(n)"]


def test_compiled_code_raises_where_python_does_and_names_the_line(tmp_path):
    lines = [*textwrap.dedent(ERRORS).strip().splitlines(), *STATEMENTS]
    body = "d = {1: 2}\nnothing = None\nif zero:\n    self.never = unset = nothing = 1\n"
    body += "".join(f"if self.case == {i}:\n    {line}\n" for i, line in enumerate(lines))
    python, compiled = pair(tmp_path, body)
    for case, line in enumerate(lines):
        python.case = compiled.case = case
        with pytest.raises(Exception) as expected:
            act_quietly(python)
        with pytest.raises(Exception) as raised:
            compiled.act()
        assert issubclass(expected.type, raised.type) and raised.type is not Exception, line
        assert traceback.extract_tb(raised.tb)[-1].line == line


def test_an_array_that_the_prompt_last_showed_does_no_harm(tmp_path, monkeypatch):
    monkeypatch.setattr(builtins, "_", np.zeros(2), raising=False)
    _, compiled = pair(tmp_path, "if n:\n    raise np.linalg.LinAlgError('mine')")
    with pytest.raises(Exception, match="mine"):
        compiled.act()


def test_what_python_would_make_a_big_int_a_float_or_a_complex_number_is_an_error(tmp_path):
    lines = {"2 ** (10 * n)": "64 bits", "n * 2**62": "64 bits", "1 << 10 * n": "64 bits"}
    lines |= {"n ** (zero - n)": r"2\.0 \*\* k", "(-x) ** 0.5": "complex"}
    lines["sorted([x, math.nan])"] = "NaN"
    body = "".join(f"if self.case == {i}:\n    {line}\n" for i, line in enumerate(lines))
    _, compiled = pair(tmp_path, body)
    for compiled.case, message in enumerate(lines.values()):
        with pytest.raises((OverflowError, ValueError), match=message):
            compiled.act()


# What is refused, words of the advice, and the code once the advice is followed.
REFUSED = [
    ("out = np.random.rand()", "self.rng", "out = rng.random()"),
    ("out = random.random()", "self.rng", "out = rng.random()"),
    ("out = np.random.default_rng(1).random()", "self.rng", "out = rng.random()"),
    ("out = 1; print(x)", "Remove it", "out = 1"),
    ("with np.errstate(all='ignore'), np.errstate(over='raise'): out = x", "errstate", "out = x"),
    ("out = f'{x}'", "numbers themselves", "out = x"),
    ("out = list(filter(abs, a))", "comprehension", "out = [v for v in a if abs(v)]"),
    ("out = np.argpartition(p, 2)[2]", "np.argsort", "out = np.argsort(p)[2]"),
    ("out = np.einsum('i,i', a, p)", "with @", "out = a @ p"),
    ("out = tuple(items)", r"list\(\)", "out = list(items)"),
    ("out = [v for v in set(k)]", "sorted", "out = [v for v in sorted(set(k))]"),
    ("out = a[x // 2]", r"int\(\)", "out = a[int(x // 2)]"),
    ("out = np.zeros(2, np.float32)", "float, int or bool", "out = np.zeros(2, float)"),
    ("out = np.exp(a, out=a)", "Assign the result", "out = np.exp(a)"),
    ("out = np.sum(a, where=a > 0)", "no `where=`", "out = np.sum(a[a > 0])"),
    ("out = [n, a]", "tuple may mix", "out = (n, a)"),
    ("out = [0]; out[0] = x > 0; out = a[np.array(out)]", "int", "out = a[np.array([int(x > 0)])]"),
    ("out = stats.norm.ppf(0.3)", "scipy.special", "out = special.ndtri(0.3)"),
    ("out = table(n)", "Remove the cache", "out = np.zeros(n)"),
    (
        "out = [u for u, v in self.pairs]\nfor v in set(k): self.pairs.append((v, v))",
        "sorted",
        None,
    ),
    ("out = set(k).pop()", r"min\(s\)", "out = min(set(k))"),
    ("out = 0 if zero else a", r"np.zeros\(n\)", "out = np.zeros(5) if zero else a"),
    ("out = k if zero else a", r"astype\(float\)", "out = k.astype(float) if zero else a"),
    ("out = k; out += a", "dtype=float", "out = np.array(k, dtype=float); out += a"),
    ("out = zip(a, p)", r"list\(\)", "out = list(zip(a, p))"),
    ("out = (v for v in a)", "Write a list", "out = [v for v in a]"),
    ("out = [lambda: i for i in k]", "Keep the numbers", "out = [i for i in k]"),
    ("out, *rest = items", "slices", "out, rest = items[0], items[1:]"),
    ("out = self.small + 1", r"astype\(float\)", "out = self.wide + 1"),
    ("out = self.cont", "spelling", "out = self.n"),
    ("out = factorial(n)", "Write a loop", "out = math.prod(range(1, n + 1))"),
    ("out = 1; LOG.append(x)", "Keep it on self", "out = 1; items.append(x)"),
    (
        "try: out = x / zero\nexcept ZeroDivisionError: out = 0",
        "`if`",
        "out = x / zero if zero else 0",
    ),
    ("out = time.time()", "BatchAgent", None),
    ("out = optimize.minimize(np.sum, a).x", "BatchAgent", None),
    ("out = self.inner.act()", "BatchAgent", None),
]
AROUND = {
    "outside": """
        LOG = []
        table = functools.cache(lambda n: np.zeros(n))
        def factorial(n): return n * factorial(n - 1) if n else 1
    """,
    "start": """
        self.small = np.ones(2, np.float32)
        self.wide = self.small.astype(float)
        self.inner = EXP3()
        self.pairs = []
    """,
}


@pytest.mark.parametrize(("code", "advice", "cured"), REFUSED)
def test_a_refusal_is_short_and_names_the_line_and_a_cure(code, advice, cured, tmp_path):
    _, compiled = pair(tmp_path, f"{code}\nself.out = out", **AROUND)
    with pytest.raises(JitError, match=advice) as refusal:
        compiled.act()
    where, line, reason = str(refusal.value).splitlines()
    file, number = re.search(r"\((\S+), line (\d+)\)", where).groups()
    assert line.strip() == (tmp_path / file).read_text().splitlines()[int(number) - 1].strip()
    assert line.strip() in code or "factorial" in line
    assert len(reason) < 250


def test_each_cure_compiles_and_gives_pythons_answer(tmp_path):
    cures = [cured for _, _, cured in REFUSED if cured]
    body = "".join(f"{cured}\nself.out{i} = out\n" for i, cured in enumerate(cures))
    python, compiled = pair(tmp_path, body, **AROUND)
    assert python.act() == compiled.act()
    for i in range(len(cures)):
        assert plain(getattr(compiled, f"out{i}")) == plain(getattr(python, f"out{i}"))
