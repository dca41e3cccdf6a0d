"""Random pipelines, valid and faulty. Each recipe and seed names one pipeline, always the same."""
import recording
from generator import array_ops, composite_ops, control_flow, image_ops, math_ops, stages, text_ops
from generator.draw import Draw
from generator.recipes import EXPRESSIONS, PIPELINES


def around(draw: Draw, expression: str) -> str:
    """A pipeline that feeds the expression its inputs, with parts of their static shapes hidden."""
    inputs = draw.inputs
    names = ", ".join(item.name for item in inputs)
    if not inputs:
        script, names = "ds = tf.data.Dataset.range(2)\n", "_"
    else:
        leading = [draw.pick(2, 3)] if all(item.sliceable for item in inputs) and draw.chance(0.4) else []
        values = "".join(f"{item.literal(leading)}, " for item in inputs).rstrip()
        script = f"ds = tf.data.Dataset.{'from_tensor_slices' if leading else 'from_tensors'}(({values}))\n"
    if any(item.static_shape for item in inputs):
        hidden = "".join(f"tf.compat.v1.placeholder_with_default({item.name}, {item.static_shape}), "
                         if item.static_shape else f"{item.name}, " for item in inputs).rstrip()
        script += f"ds = ds.map(lambda {names}: ({hidden}))\n"
    script += f"ds = ds.map(lambda {names}: {expression})\n"
    return script + (stages.general_stage(draw) if draw.chance(0.15) else "")


def pipeline(recipe: str, seed: int) -> recording.Case:
    name = f"{recipe} #{seed}"
    draw = Draw(name)
    body = PIPELINES[recipe](draw) if recipe in PIPELINES else around(draw, EXPRESSIONS[recipe](draw))
    script = "".join(f"{definition}\n" for definition in draw.definitions) + body
    return recording.Case(name, script, recording.detail_of(script))


def pipelines(seed: int) -> list[recording.Case]:
    """One pipeline of each recipe."""
    return [pipeline(recipe, seed) for recipe in (*EXPRESSIONS, *PIPELINES)]
