"""Formulas of traits and contrasts of treatments. The text is parsed into a tree and never run."""

import ast
import re
from collections.abc import Callable, Mapping

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.refusals import Refusal, Why

LONGEST = 5000
"""Letters. It is room for a contrast of hundreds of entries, and bounds the parser's work."""
_OPERATORS: Mapping[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_FUNCTIONS: Mapping[str, np.ufunc] = {"log": np.log, "log10": np.log10, "sqrt": np.sqrt}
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

    def _inspect(self, node: ast.expr) -> int:
        """The degree of this part. Collects its names, and refuses whatever is not arithmetic."""
        match node:
            case ast.Constant(value=str() as name):
                if name not in self.names:
                    self.names.append(name)
                return 1
            case ast.Constant(value=int() | float() as number) if np.isfinite(float(number)):
                return 0
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self._inspect(node.operand)
            case ast.Call(func=ast.Name(id=function), args=[argument], keywords=[]) if function in _FUNCTIONS:
                return 2 if self._inspect(argument) else 0
            case ast.BinOp(op=operator) if type(operator) in _OPERATORS:
                left = self._inspect(node.left)
                right = self._inspect(node.right)
                if isinstance(operator, ast.Add | ast.Sub):
                    return max(left, right)
                if isinstance(operator, ast.Mult):
                    return min(left + right, 2)
                return 2 if right or (left and isinstance(operator, ast.Pow)) else left
        raise SyntaxError

    def _evaluate(self, node: ast.expr, value_of: Callable[[str], Array]) -> Array:
        match node:
            case ast.Constant(value=str() as name):
                return value_of(name)
            case ast.Constant(value=int() | float() as number):
                return np.array(float(number))
            case ast.UnaryOp(op=operator, operand=operand):
                return self._evaluate(operand, value_of) * (-1 if isinstance(operator, ast.USub) else 1)
            case ast.BinOp(left=left, right=right):
                operation = _OPERATORS[type(node.op)]
                return np.asarray(operation(self._evaluate(left, value_of), self._evaluate(right, value_of)))
            case ast.Call(func=ast.Name(id=function), args=[argument]):
                return np.asarray(_FUNCTIONS[function](self._evaluate(argument, value_of)))
        raise AssertionError("_inspect lets nothing else through")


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
