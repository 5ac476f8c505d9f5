"""Formulas of traits and contrasts of treatments. The text is parsed into a tree and never run."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.refusals import Refusal, Why

LONGEST = 5000
_OPERATORS: Mapping[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_FUNCTIONS: Mapping[str, Any] = {"log": np.log, "log10": np.log10, "sqrt": np.sqrt}
_WORD = re.compile(r""" "[^"]*" | '[^']*' | (?<![\w.]) (?P<word>[^\W\d]\w*) (?![\w"'] | \s*\() """, re.VERBOSE)


def _quoted(found: re.Match[str]) -> str:
    """Every name reaches the parser in quotes, since `yield` is one of its keywords. Backslashes mean nothing."""
    return repr(found["word"] or found[0][1:-1])


class Expression:
    """Numbers, names, "quoted names", + − * / **, brackets, log, log10 and sqrt."""

    def __init__(self, text: str) -> None:
        self.text = text.strip().replace("×", "*").replace("−", "-")
        if len(self.text) > LONGEST:
            raise Refusal(Why.FORMULA_TOO_LONG, most=LONGEST)
        self.names: list[str] = []
        try:
            self._tree = ast.parse(_WORD.sub(_quoted, self.text), mode="eval").body
            self.degree = self._inspect(self._tree)
            """0 for a constant, 1 if it is linear in the names, and 2 otherwise."""
        except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
            raise Refusal(Why.FORMULA_UNREADABLE, text=self.text) from None

    def evaluate(self, value_of: Callable[[str], Array]) -> Array:
        """NaN wherever the result is not finite."""
        with np.errstate(all="ignore"):
            value = np.asarray(self._evaluate(self._tree, value_of), float)
        return np.where(np.isfinite(value), value, np.nan)

    def coefficients(self) -> tuple[dict[str, float], float]:
        """Of a linear expression: each name's coefficient, and the constant."""
        basis = np.eye(len(self.names) + 1)
        *at_names, constant = self.evaluate(lambda name: basis[self.names.index(name)]).tolist()
        return {name: value - constant for name, value in zip(self.names, at_names, strict=True)}, constant

    def _name(self, node: ast.expr) -> str | None:
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None

    def _inspect(self, node: ast.expr) -> int:
        if (name := self._name(node)) is not None:
            self.names += [name] * (name not in self.names)
            return 1
        match node:
            case ast.Constant(value=int() | float() as number):
                return int(float(number) * 0)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self._inspect(node.operand)
            case ast.Call(func=ast.Name(id=function), args=[argument], keywords=[]) if function in _FUNCTIONS:
                return 2 * bool(self._inspect(argument))
            case ast.BinOp(op=operator) if type(operator) in _OPERATORS:
                left, right = self._inspect(node.left), self._inspect(node.right)
                if isinstance(operator, ast.Add | ast.Sub):
                    return max(left, right)
                if isinstance(operator, ast.Mult):
                    return min(left + right, 2)
                return 2 if right or (left and isinstance(operator, ast.Pow)) else left
        raise SyntaxError

    def _evaluate(self, node: Any, value_of: Callable[[str], Array]) -> Any:
        if (name := self._name(node)) is not None:
            return value_of(name)
        if isinstance(node, ast.Constant):
            return np.float64(str(node.value))
        if isinstance(node, ast.UnaryOp):
            return self._evaluate(node.operand, value_of) * (-1 if isinstance(node.op, ast.USub) else 1)
        if isinstance(node, ast.BinOp):
            return _OPERATORS[type(node.op)](self._evaluate(node.left, value_of), self._evaluate(node.right, value_of))
        return _FUNCTIONS[node.func.id](self._evaluate(node.args[0], value_of))


def read_contrast(text: str) -> tuple[str, dict[str, float]]:
    """Reads `NAME = T3 - T2` as its name and each treatment's weight. With no name, the text is the name."""
    name, equals, body = text.partition("=")
    if not equals or '"' in name:
        name = body = text
    expression = Expression(body)
    if expression.degree == 0:
        raise Refusal(Why.CONTRAST_WITHOUT_TREATMENTS, text=text)
    weights, constant = expression.coefficients()
    if expression.degree > 1 or constant != 0 or not any(weights.values()):
        raise Refusal(Why.CONTRAST_NOT_LINEAR, text=text)
    total = sum(weights.values())
    if not abs(total) < 1e-9:
        raise Refusal(Why.CONTRAST_UNBALANCED, text=text, total=total)
    return name.strip(), weights
