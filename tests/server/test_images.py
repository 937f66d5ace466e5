import io

import pytest
from PIL import Image

from support.rpc import image_file, refused


def with_image(**image):
    return [{"id": "a", **image}, {"id": "b"}]


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP", "AVIF"])
def test_an_upload_comes_back_whole_with_its_type_and_a_thumbnail(rpc, format):
    data = image_file(format)
    image_id = rpc.UploadImage(data=data).image_id
    study = rpc.create(with_image(image_id=image_id))
    link = rpc.using(study.links.respondent_token)
    assert image_id in [item.image_id for item in link.NextQuery(study_id=study.id).items]
    image = link.GetImage(study_id=study.id, image_id=image_id)
    assert (image.data, image.media_type) == (data, f"image/{format.lower()}")
    thumbnail = link.GetImage(study_id=study.id, image_id=image_id, thumbnail=True)
    assert Image.open(io.BytesIO(thumbnail.data)).size == (256, 192)


def test_an_inline_image_is_stored_and_a_url_only_passed_on(rpc):
    study = rpc.create(with_image(image_url="https://example.org/a.png"))
    rpc.AddItems(study_id=study.id, items=[{"id": "c", "image_data": image_file()}])
    first, _, added = rpc.ListItems(study_id=study.id).items
    assert first.image_url == "https://example.org/a.png"
    assert rpc.GetImage(study_id=study.id, image_id=added.image_id).data == image_file()


@pytest.mark.parametrize(
    "data",
    [b"<svg onload='alert(1)'/>", b"GIF89a<html>", image_file()[:200], image_file("TIFF", (8, 8))],
    ids=["svg", "html", "cut short", "tiff"],
)
def test_other_files_are_refused_by_item(rpc, data):
    message = refused("INVALID_ARGUMENT", rpc.create, items=with_image(image_data=data))
    assert "item 'a' is not a whole PNG" in message


def test_an_image_past_a_limit_is_refused(rpc):
    assert "limit" in refused("INVALID_ARGUMENT", rpc.UploadImage, data=bytes(5 * 2**20 + 1))
    file = io.BytesIO()
    Image.new("1", (8_000, 8_000)).save(file, "PNG")
    assert "pixels" in refused("INVALID_ARGUMENT", rpc.UploadImage, data=file.getvalue())


def test_another_studys_image_can_be_neither_read_nor_taken(rpc):
    image_id = rpc.UploadImage(data=image_file()).image_id
    rpc.create(with_image(image_id=image_id))
    other = rpc.create()
    link = rpc.using(other.links.respondent_token)
    refused("NOT_FOUND", link.GetImage, study_id=other.id, image_id=image_id)
    items = [{"id": "new", "image_id": image_id}]
    refused("NOT_FOUND", rpc.AddItems, study_id=other.id, items=items)
    assert rpc.GetStudy(study_id=other.id).study == other
