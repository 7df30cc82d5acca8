"""A number type for numba that holds one float32 for each of many coalitions.

A model's step compiles for it unchanged. What depends only on the match and the settings stays a
single number; what touches a rating becomes vector instructions.
"""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-subclassing-any

import math
import operator

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_cast, models, overload, register_model

from stream.accel.branches import anywhere, where
from stream.accel.compiled import INLINED

WIDTH = 32
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)

_FUSED = ("contract",)
_FRACTION_BITS = 23
_POWER_SERIES = tuple(math.log(2.0) ** k / math.factorial(k) for k in range(6, -1, -1))
_ATANH_SERIES = tuple(2.0 / k for k in range(9, 0, -2))


class Lanes(types.Type):
    """A plain number turns into it by standing in every lane."""

    def can_convert_from(self, typingctx, other):
        return Conversion.safe if isinstance(other, types.Number) else None

    def unify(self, typingctx, other):
        return self if isinstance(other, types.Number) else None


class Truths(types.Type):
    """The result of a comparison. It cannot steer an `if`, as lanes may disagree."""


lanes, truths = Lanes("Lanes"), Truths("Truths")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))
register_model(Truths)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(ir.IntType(1), WIDTH))
)


def spread(builder, value):
    """The same value in every lane."""
    vector = ir.VectorType(value.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, INTEGERS(None))


@lower_cast(types.Number, Lanes)
def _from_number(context, builder, source, target, value):
    return spread(builder, context.cast(builder, value, source, types.float32))


def _every(value):
    return (FLOATS if isinstance(value, float) else INTEGERS)([value] * WIDTH)


def _llvm(name):
    def emit(builder, *values):
        signature = ir.FunctionType(FLOATS, [FLOATS] * len(values))
        full_name = f"llvm.{name}.v{WIDTH}f32"
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, values)

    return emit


def _add(builder, a, b):
    return builder.fadd(a, b, flags=_FUSED)


def _subtract(builder, a, b):
    return builder.fsub(a, b, flags=_FUSED)


def _multiply(builder, a, b):
    return builder.fmul(a, b, flags=_FUSED)


def _least(builder, a, b):
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _greatest(builder, a, b):
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _polynomial(builder, x, coefficients):
    total = _every(coefficients[0])
    for coefficient in coefficients[1:]:
        total = _add(builder, _multiply(builder, total, x), _every(coefficient))
    return total


def _exp(builder, x):
    """2^n · 2^f, with n whole and |f| ≤ ½. The first factor is added to the exponent's bits."""
    power = _multiply(builder, x, _every(math.log2(math.e)))
    power = _least(builder, _greatest(builder, power, _every(-100.0)), _every(100.0))
    whole = _llvm("rint")(builder, power)
    rest = _polynomial(builder, builder.fsub(power, whole), _POWER_SERIES)
    exponent = builder.shl(builder.fptosi(whole, INTEGERS), _every(_FRACTION_BITS))
    return builder.bitcast(builder.add(builder.bitcast(rest, INTEGERS), exponent), FLOATS)


def _log(builder, x):
    """n·ln 2 + 2·atanh((m−1)/(m+1)), where x = 2^n · m and m lies between √½ and √2."""
    bits, shift = builder.bitcast(x, INTEGERS), _every(_FRACTION_BITS)
    n = builder.ashr(builder.sub(bits, builder.bitcast(_every(math.sqrt(0.5)), INTEGERS)), shift)
    m = builder.bitcast(builder.sub(bits, builder.shl(n, shift)), FLOATS)
    t = builder.fdiv(builder.fsub(m, _every(1.0)), builder.fadd(m, _every(1.0)))
    rest = _multiply(builder, t, _polynomial(builder, builder.fmul(t, t), _ATANH_SERIES))
    return _add(builder, _multiply(builder, builder.sitofp(n, FLOATS), _every(math.log(2))), rest)


def _define_unary(function, emit):
    @intrinsic
    def apply(typingctx, a):
        return lanes(lanes), lambda context, builder, signature, values: emit(builder, *values)

    @overload(function, jit_options=INLINED)
    def choose(a):
        return (lambda a: apply(a)) if a == lanes else None


def _define_binary(function, emit, result=lanes):
    @intrinsic
    def apply(typingctx, a, b):
        return result(lanes, lanes), lambda context, builder, _, values: emit(builder, *values)

    @overload(function, jit_options=INLINED)
    def choose(a, b):
        return (lambda a, b: apply(a, b)) if lanes in (a, b) else None


for _function, _unary in {
    operator.neg: ir.IRBuilder.fneg,
    abs: _llvm("fabs"),
    math.exp: _exp,
    math.log: _log,
}.items():
    _define_unary(_function, _unary)

for _functions, _binary in {
    (operator.add, operator.iadd): _add,
    (operator.sub, operator.isub): _subtract,
    (operator.mul, operator.imul): _multiply,
    (operator.truediv, operator.itruediv): ir.IRBuilder.fdiv,
    (min,): _least,
    (max,): _greatest,
    (math.copysign,): _llvm("copysign"),
}.items():
    for _operation in _functions:
        _define_binary(_operation, _binary)

_define_binary(operator.eq, lambda builder, a, b: builder.fcmp_ordered("==", a, b), truths)
_define_binary(operator.ne, lambda builder, a, b: builder.fcmp_unordered("!=", a, b), truths)


@intrinsic
def _select(typingctx, condition, then, otherwise):
    return lanes(truths, lanes, lanes), lambda context, builder, _, values: builder.select(*values)


@intrinsic
def _any(typingctx, condition):
    def emit(context, builder, signature, values):
        bits = builder.bitcast(values[0], ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(truths), emit


@overload(where, jit_options=INLINED)
def _where_by_lane(condition, then, otherwise):
    if condition == truths:
        return lambda condition, then, otherwise: _select(condition, then, otherwise)
    return None


@overload(anywhere, jit_options=INLINED)
def _in_any_lane(condition):
    return (lambda condition: _any(condition)) if condition == truths else None
