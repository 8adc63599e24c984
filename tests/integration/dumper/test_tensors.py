"""A tensor's detail is the dtype and shape that torch gives, or nothing."""

import pytest

SOURCE = """
    import warnings

    import torch
    from torch._subclasses import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    warnings.simplefilter("ignore")


    class Tagged(torch.Tensor):
        pass


    GRID = torch.ones(30, 7)
    LAYER = torch.nn.Linear(5, 3)
    LAYER(torch.ones(2, 5)).sum().backward()
    SHAPED = {
        "plain": GRID,
        "row": GRID[3],
        "strided": GRID[1::2, 2:],
        "transposed": GRID.t(),
        "expanded": torch.ones(1).expand(1 << 20, 1 << 20),
        "scalar": GRID.sum(),
        "empty": torch.ones(4, 0, 2),
        "five dimensions": torch.ones(1, 2, 3, 4, 5),
        "six dimensions": torch.ones(1, 2, 3, 4, 5, 6),
        "twenty dimensions": torch.ones([2, 1] * 10),
        "resized": torch.ones(1, 2, 3, 4, 5, 6).resize_(9, 2),
        "channels last": torch.ones(2, 3, 4, 5).to(memory_format=torch.channels_last),
        "parameter": LAYER.weight,
        "gradient": LAYER.weight.grad,
        "with a graph": LAYER(torch.ones(8, 5)),
        "subclass": GRID.as_subclass(Tagged),
        "sparse": GRID.to_sparse(),
        "compressed rows": GRID.to_sparse_csr(),
        "meta": torch.empty(50_000, 4096, device="meta"),
        "quantized": torch.quantize_per_tensor(GRID, 0.1, 0, torch.qint8),
    }
    DTYPES = {
        str(dtype): torch.empty(2, 3, dtype=dtype)
        for dtype in vars(torch).values()
        if isinstance(dtype, torch.dtype)
    }
    COMPUTED = {
        "nested": torch.nested.nested_tensor([GRID[0], GRID[1, :3]]),
        "jagged": torch.nested.nested_tensor([GRID[0], GRID[1, :3]], layout=torch.jagged),
        "symbolic": FakeTensorMode(shape_env=ShapeEnv()).from_tensor(GRID, static_shapes=False),
    }


    def described(tensors):
        return {
            name: (id(tensor), f"{tensor.dtype} {tuple(tensor.shape)}".removeprefix("torch."))
            for name, tensor in tensors.items()
        }


    HOOK = lambda gradient: gradient
    LAYER.bias.register_hook(HOOK)
    report(
        shaped=described(SHAPED),
        dtypes=described(DTYPES),
        computed={name: id(tensor) for name, tensor in COMPUTED.items()},
        bias=id(LAYER.bias),
        hooks=id(LAYER.bias._backward_hooks),
    )
"""


@pytest.fixture(scope="module")
def tensors(module_lab, data_python):
    target = module_lab.start_source(data_python, SOURCE)
    snapshot = module_lab.dump(target)
    snapshot.facts = target.facts
    return snapshot


@pytest.mark.parametrize("group", ["shaped", "dtypes"])
def test_the_detail_is_what_torch_says(tensors, group):
    facts = tensors.facts[group]
    assert len(facts) >= 20
    found = {name: tensors.object(address)["detail"] for name, (address, _) in facts.items()}
    assert found == {name: detail for name, (_, detail) in facts.items()}


def test_a_tensor_that_computes_its_sizes_has_no_detail(tensors):
    facts = tensors.facts["computed"]
    found = {name: tensors.object(address)["detail"] for name, address in facts.items()}
    assert found == {"nested": None, "jagged": None, "symbolic": None}


def test_a_tensors_c_fields_are_still_followed(tensors):
    assert tensors.facts["hooks"] in [ref["address"] for ref in tensors.refs(tensors.facts["bias"])]


def test_show_has_a_tensors_dtype_and_shape(module_lab, tensors):
    assert "float32 (30, 7)" in module_lab.pyheapq("show", tensors, "__main__.GRID").stdout
