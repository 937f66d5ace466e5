import base64

import prefbandit as pb
from support.photos import KINDS, SECRET, photo

DRAW = """async (file) => {
    const image = new Image();
    image.src = `data:image/png;base64,${file}`;
    await image.decode();
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    return [image.width, canvas.getImageData(0, 0, image.width, image.height).data.join()];
}"""


def test_a_browser_shows_the_same_pixels_without_the_metadata(create, visit):
    uploaded = {kind: photo(kind) for kind in KINDS}
    study = create([pb.Item(kind, image=data) for kind, data in uploaded.items()])
    page = visit("about:blank")
    for item in study.items:
        assert SECRET not in item.image
        files = (uploaded[item.id], item.image)
        before, after = (page.evaluate(DRAW, base64.b64encode(file).decode()) for file in files)
        assert before == after, item.id
