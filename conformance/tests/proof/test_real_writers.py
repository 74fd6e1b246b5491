"""What ordinary programs write through their own APIs is checked in full, and reads back."""

import numpy as np
import pytest
import zarr

import shardcheck
import shardref

pytestmark = pytest.mark.filterwarnings("ignore")
NUMBERS = np.arange(24).reshape(4, 6)
RECORDS = np.zeros((4, 6), [("a", "u1"), ("b", "f8"), ("when", "M8[s]"), ("name", "U2")])
RECORDS["a"], RECORDS["b"], RECORDS["when"], RECORDS["name"] = NUMBERS, -NUMBERS, NUMBERS, NUMBERS


def statuses(location):
    return {array["status"] for array in shardcheck.validate(location).to_json()["arrays"]}


def numcodec(name, **configuration):
    return [{"name": f"numcodecs.{name}", "configuration": configuration}]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        *((NUMBERS.astype(dtype), {}) for dtype in ("M8[ns]", "m8[10s]", "U3", "S3", "V8")),
        (NUMBERS.astype("S3").astype(object), {"dtype": "variable_length_bytes"}),
        (RECORDS, {}),
        (NUMBERS % 2 == 0, {"filters": numcodec("packbits")}),
        (NUMBERS, {"filters": numcodec("delta", dtype="<i8", astype="<i2")}),
        (NUMBERS / 4, {"filters": numcodec("quantize", digits=2)}),
        (NUMBERS / 4, {"filters": numcodec("fixedscaleoffset", offset=0, scale=4, astype="u1")}),
        (NUMBERS, {"filters": numcodec("astype", encode_dtype="int8")}),
        (NUMBERS, {"compressors": numcodec("shuffle") + numcodec("lzma") + numcodec("crc32")}),
    ],
)
def test_zarr_python(tmp_path, values, options):
    if values.dtype.kind == "V":
        pytest.importorskip("zarr", minversion="3.4")  # 3.1 cannot write shards of these types.
    options = {"dtype": values.dtype, "chunks": (2, 2), "shards": (4, 4), **options}
    array = zarr.create_array(tmp_path, shape=(6, 6), **options)
    array[:4] = values
    ours, theirs = shardref.open_array(tmp_path).read(), array[...]
    assert ours.tolist() == theirs.tolist() and ours[:4].tolist() == values.tolist()
    assert statuses(tmp_path) == {"valid"}


@pytest.mark.proof
def test_xarray(tmp_path):
    xarray = pytest.importorskip("xarray")
    coordinates = {"time": np.arange(4).astype("M8[D]").astype("M8[ns]"), "label": list("abcdef")}
    dataset = xarray.Dataset({"value": (("time", "label"), NUMBERS / 2)}, coordinates)
    dataset["wait"], dataset["code"] = (
        ("time", NUMBERS[:, 0].astype("m8[ns]")),
        ("label", [b"x"] * 6),
    )
    ranks = {name: variable.ndim for name, variable in dataset.variables.items()}
    encoding = {
        name: {"chunks": (1,) * rank, "shards": (2,) * rank} for name, rank in ranks.items()
    }
    dataset.to_zarr(tmp_path / "a.zarr", encoding=encoding, zarr_format=3)
    assert statuses(tmp_path / "a.zarr") == {"valid"}
    assert shardref.open_array(tmp_path / "a.zarr" / "label").read().tolist() == list("abcdef")


@pytest.mark.proof
def test_ngff_zarr(tmp_path):
    ngff = pytest.importorskip("ngff_zarr")
    image = ngff.to_ngff_image(np.arange(4096, dtype="u2").reshape(64, 64), dims=("y", "x"))
    pyramid = ngff.to_multiscales(image, scale_factors=[2], chunks=16)
    ngff.to_ngff_zarr(tmp_path / "a.zarr", pyramid, version="0.5", chunks_per_shard=2)
    assert statuses(tmp_path / "a.zarr") == {"valid"}


@pytest.mark.proof
def test_anndata(tmp_path):
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(
        NUMBERS.astype("f4"),
        obs={"kind": list("abab")},
        uns={"records": RECORDS[0][["a", "b", "name"]]},
    )
    with anndata.settings.override(zarr_write_format=3, auto_shard_zarr_v3=True):
        data.write_zarr(tmp_path / "a.zarr")
    assert statuses(tmp_path / "a.zarr") == {"valid"}
    assert "sharding_indexed" in (tmp_path / "a.zarr" / "X" / "zarr.json").read_text()
