"""How a standalone script calls each library. These mirror the adapters."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from shardcheck.peers import creation_options
from shardcheck.peers.creation import Json


@dataclass(frozen=True)
class Calls:
    """Python source. It may use `path`, `array`, `values`, `expected`, `options` and `shape`.

    In `reads` and `writes`, {index} stands for the indexed array. A library that takes no index
    has {starts}, {stops}, {steps} and {counts}.
    """

    imports: str
    opens: str | None
    """None for a library that cannot read."""
    creates: str
    options: Callable[[Json], Json] = dict
    """Turns the zarr.json that is asked for into `options`."""
    reads: str = "{index}"
    writes: str = "{index} = values"
    resizes: str = "array.resize(shape)"


_ZARR = Calls(
    "import zarr",
    'zarr.open_array(path, mode="r+")',
    "zarr.create_array(path, **options)[...] = values",
    creation_options.for_zarr_python,
)
_FUSED = """import zarr

zarr.config.set({"codec_pipeline.path": "zarr.core.codec_pipeline.FusedCodecPipeline"})"""
_ZARRS_PIPELINE = """import zarr
import zarrs

zarr.config.set({"codec_pipeline": {"path": "zarrs.ZarrsCodecPipeline", "strict": True}})"""
_TENSORSTORE = '{"driver": "zarr3", "kvstore": f"{path.as_uri()}/"}'
_ZARRISTA = """import zarrista


def packed(values):
    if values.dtype != object:
        return zarrista.ArrayBytes(values.tobytes())
    texts = [text if isinstance(text, bytes) else text.encode() for text in values.flat]
    offsets = np.cumsum([0, *map(len, texts)]).tolist()
    return zarrista.ArrayBytes(b"".join(texts), offsets=offsets)


def unpacked(tensor, dtype):
    return tensor.to_numpy() if dtype == object else np.frombuffer(tensor.buffer(), dtype)
"""
_ZARRISTA_CREATES = """\
array = zarrista.Array.from_metadata(options, zarrista.store.FilesystemStore(path))
array.store_metadata()
array[tuple(slice(0, length) for length in values.shape)] = packed(values)"""
_Z5_GROUP = 'z5py.File(str(path.parent), "r+", use_zarr_format=True, zarr_format=3)'
_GDAL = """from osgeo import gdal, gdal_array

gdal.UseExceptions()
UPDATE = gdal.OF_MULTIDIM_RASTER | gdal.OF_UPDATE"""
_GDAL_CREATES = """\
with gdal.OpenEx(str(path.parent), UPDATE) as dataset:
    group = dataset.GetRootGroup()
    axes = [group.CreateDimension(name, None, None, length) for name, length in options["axes"]]
    element = gdal.ExtendedDataType.Create(gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype))
    array = group.CreateMDArray("array", axes, element, options["options"])
    array.SetNoDataValue(options["fill"])
    array.WriteArray(values)"""
_ACQUIRE_CREATES = """\
axes = [{**axis, "kind": getattr(acquire.DimensionType, axis["kind"])} for axis in options["axes"]]
array = acquire.ArraySettings(
    dimensions=[acquire.Dimension(**axis) for axis in axes], data_type=values.dtype
)
if compression := options["compression"]:
    compression["compressor"] = getattr(acquire.Compressor, compression["compressor"])
    compression["codec"] = getattr(acquire.CompressionCodec, compression["codec"])
    array.compression = acquire.CompressionSettings(**compression)
stream = acquire.ZarrStream(acquire.StreamSettings(store_path=str(path), arrays=[array]))
if values.size:
    stream.append(values)
stream.close()"""

CALLS = {
    "zarr-python": _ZARR,
    "zarr-python-fused": replace(_ZARR, imports=_FUSED),
    "zarrs-python": replace(_ZARR, imports=_ZARRS_PIPELINE),
    "tensorstore": Calls(
        "import tensorstore",
        f"tensorstore.open({_TENSORSTORE}).result()",
        f'spec = {_TENSORSTORE} | {{"metadata": options}}\n'
        "tensorstore.open(spec, create=True).result().write(values).result()",
        reads="{index}.read().result()",
        resizes="array = array.resize(exclusive_max=shape).result()",
    ),
    "zarrs": Calls(
        _ZARRISTA,
        "zarrista.Array.open(zarrista.store.FilesystemStore(path))",
        _ZARRISTA_CREATES,
        reads="unpacked({index}, expected.dtype)",
        writes="{index} = packed(values)",
        resizes="array = array.with_shape(shape)\narray.store_metadata()",
    ),
    "z5py": Calls(
        "import z5py",
        f'{_Z5_GROUP}["array"]',
        f'{_Z5_GROUP}.create_dataset("array", data=values, **options)',
        creation_options.for_z5py,
    ),
    "gdal": Calls(
        _GDAL,
        '(dataset := gdal.OpenEx(str(path), UPDATE)).GetRootGroup().OpenMDArray("array")',
        _GDAL_CREATES,
        creation_options.for_gdal,
        reads="array.ReadAsArray({starts}, {counts}, {steps})",
        writes="array.WriteArray(values, {starts}, {steps})\ndataset.FlushCache()",
        resizes="array.Resize(shape)\ndataset.FlushCache()",
    ),
    "cpp-zarr": Calls(
        "import cppzarr",
        "str(path)",
        "cppzarr.write_zarr(str(path), values, **options)",
        creation_options.for_cpp_zarr,
        reads="cppzarr.read_zarr(array, {starts}, {stops})",
        writes="cppzarr.write_zarr(array, values, {starts}, {stops})",
    ),
    "acquire-zarr": Calls(
        "import acquire_zarr as acquire", None, _ACQUIRE_CREATES, creation_options.for_acquire_zarr
    ),
}
