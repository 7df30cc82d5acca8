"""A team or a pool, as a step sees it, with each field in lanes.

An assignment changes only the lanes whose coalition has the match, so a step needs to know
nothing of coalitions.
"""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-subclassing-any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from stream.accel.lanes import FLOATS, INTEGERS, WIDTH, lanes

_LAYOUT = ir.LiteralStructType([FLOATS.as_pointer(), INTEGERS.as_pointer(), INTEGERS.as_pointer()])
_ALIGNMENT = 4


class LaneRecord(types.Type):
    """Where its fields are, and two masks: a lane changes only if both are set there."""

    def __init__(self, fields):
        self.fields = fields
        super().__init__(f"LaneRecord{fields}")


register_model(LaneRecord)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LAYOUT))


@intrinsic
def record_at(typingctx, states, index, like, masks, first, second):
    """`states[index]` with the fields of `like`, masked by `masks[first]` and `masks[second]`.

    `states` holds float32s as [record, field, lane], and `masks` int32s of 0 or −1 as [mask, lane].
    The record does not keep either array alive, so use it in the loop that makes it.
    """
    kind = LaneRecord(tuple(name for name, _ in like.dtype.members))

    def emit(context, builder, signature, values):
        floats = _vectors(context, builder, states, values[0], FLOATS)
        bits = _vectors(context, builder, masks, values[3], INTEGERS)
        start = builder.mul(values[1], values[1].type(len(kind.fields)))
        places = (floats, start), (bits, values[4]), (bits, values[5])
        return cgutils.pack_struct(builder, [builder.gep(base, [at]) for base, at in places])

    return kind(states, types.intp, like, masks, types.intp, types.intp), emit


def _vectors(context, builder, kind, array, vector):
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, vector.as_pointer())


@intrinsic
def with_zeros(typingctx, settings, zeros):
    """A copy of a record, in which the compiler knows that the fields `zeros` names are zero."""

    def emit(context, builder, signature, values):
        copy = cgutils.alloca_once(builder, values[0].type.pointee)
        builder.store(builder.load(values[0]), copy)
        for name in zeros.dtype.fields:
            field = context.get_data_type(settings.typeof(name))
            place = cgutils.get_record_member(builder, copy, settings.offset(name), field)
            builder.store(field(None), place)
        return copy

    return settings(settings, zeros), emit


@intrinsic
def add_to(typingctx, totals, value):
    """Add each lane to its place in a float64 array."""

    def emit(context, builder, signature, values):
        doubles = ir.VectorType(ir.DoubleType(), WIDTH)
        place = _vectors(context, builder, totals, values[0], doubles)
        total = builder.fadd(builder.load(place, align=8), builder.fpext(values[1], doubles))
        builder.store(total, place, align=8)
        return context.get_dummy_value()

    return types.none(totals, lanes), emit


@infer_getattr
class _Fields(AttributeTemplate):
    key = LaneRecord

    def generic_resolve(self, record, name):
        return lanes if name in record.fields else None


def _place_of(builder, kind, record, name):
    return builder.gep(builder.extract_value(record, 0), [ir.IntType(32)(kind.fields.index(name))])


@lower_getattr_generic(LaneRecord)
def _read(context, builder, kind, record, name):
    return builder.load(_place_of(builder, kind, record, name), align=_ALIGNMENT)


@lower_setattr_generic(LaneRecord)
def _write(context, builder, signature, values, name):
    (kind, value_kind), (record, value) = signature.args, values
    place = _place_of(builder, kind, record, name)
    # Blended bit by bit: LLVM turns a select into a masked store, which is very slow on AMD.
    new = builder.bitcast(context.cast(builder, value, value_kind, lanes), INTEGERS)
    old = builder.bitcast(builder.load(place, align=_ALIGNMENT), INTEGERS)
    masks = (builder.load(builder.extract_value(record, i), align=_ALIGNMENT) for i in (1, 2))
    blend = builder.xor(old, builder.and_(builder.xor(old, new), builder.and_(*masks)))
    builder.store(builder.bitcast(blend, FLOATS), place, align=_ALIGNMENT)
