"""Two small additions to the site's builder."""

import html
import re

import griffe
import markdown
from latex2mathml.converter import convert

FORMULA = re.compile(r'(?<=class="arithmatex">)\\([(\[])(.*?)\\[)\]](?=</(?:span|div)>)', re.DOTALL)


class ReferenceAgents(griffe.Extension):
    """`@reference` makes a dataclass, which a reading of the source alone cannot see."""

    def on_class_instance(self, *, cls, **_):
        if any(one.callable_path.endswith(".reference") for one in cls.decorators):
            name = griffe.ExprName("dataclass", parent="dataclasses")
            cls.decorators.append(griffe.Decorator(name, lineno=None, endlineno=None))


class MathML(markdown.Extension):
    """Browsers draw MathML themselves, so the maths needs no script from elsewhere."""

    def extendMarkdown(self, md):
        md.postprocessors.register(self, "mathml", priority=0)

    def run(self, page):
        return FORMULA.sub(self.as_mathml, page)

    def as_mathml(self, found):
        maths = convert(html.unescape(found[2]), display="block" if found[1] == "[" else "inline")
        return re.sub(r"<mi>(ln|~)</mi>", r"<mo>\1</mo>", maths)  # operators get space round them
