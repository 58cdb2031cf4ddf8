# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`parameters=` with model folders and lists."""

import json
import os
import unittest
from pathlib import Path

from support.checkpoints import CheckpointTest, model_of, save

AB = ["a", "b"]


def save_shards(folder, index="model.safetensors.index.json", stem="model"):
    shards = {name: f"{stem}-0000{i}-of-00002.safetensors" for i, name in enumerate(AB, 1)}
    for number, (name, shard) in enumerate(shards.items(), 1):
        save(f"{folder}/{shard}", {name: number})
    Path(folder, index).write_text(json.dumps({"weight_map": shards}))


def save_snapshot(revision, number):
    save(f"models--o--m/blobs/{revision}0", {"a": number, "b": number})
    os.makedirs(f"models--o--m/snapshots/{revision}")
    os.symlink(f"../../blobs/{revision}0", f"models--o--m/snapshots/{revision}/model.safetensors")


class Folders(CheckpointTest):
    def test_the_checkpoint_is_found_among_other_files(self):
        for i, (chosen, *others) in enumerate(
            [
                ("model", "model.fp16", "folded", "._model"),
                ("model.fp16", "folded"),
                ("adapter_model",),
                ("diffusion_pytorch_model", "diffusion_pytorch_model.fp16"),
                ("weights",),
            ]
        ):
            save(f"{i}/{chosen}.safetensors", {"a": 1, "b": 2})
            for other in others:
                save(f"{i}/{other}.safetensors", {"a": 9, "b": 9})
            for other in ("config.json", "pytorch_model.bin", "pytorch_model.bin.index.json"):
                Path(f"{i}/{other}").write_text("{}")
            self.assertEqual(self.numbers(AB, f"parameters={i}{'/' * (i % 2)}"), [1, 2])

    def test_an_index_stands_for_its_shards(self):
        save_shards("m")
        save("m/consolidated.safetensors", {"a": 9, "b": 9})
        save_shards("variant", "model.safetensors.index.fp16.json", "model.fp16")
        for folder in ("m", "variant"):
            self.assertEqual(self.numbers(AB, f"parameters={folder}"), [1, 2])
        os.remove("m/model-00002-of-00002.safetensors")
        self.assertIn("model-00002-of-00002.safetensors", self.error(model_of(AB), "parameters=m"))
        os.remove("m/model.safetensors.index.json")
        os.remove("m/consolidated.safetensors")
        self.assertIn("has shards but no index", self.error(model_of(AB), "parameters=m"))

    def test_an_earlier_export_is_passed_over(self):
        save("m/weights.safetensors", {"a": 1, "b": 2})
        save("m/folded.safetensors", {"a": 9, "b": 9}, {"prerun.export": "1"})
        self.assertEqual(self.numbers(AB, "parameters=m"), [1, 2])

    def test_a_hub_cache(self):
        save_snapshot("aa", 1)
        self.assertEqual(self.numbers(AB, "parameters=models--o--m"), [1, 1])
        save_snapshot("bb", 2)
        error = self.error(model_of(AB), "parameters=models--o--m")
        self.assertRegex(error, "no refs/main.*snapshots/aa.*snapshots/bb")
        os.mkdir("models--o--m/refs")
        Path("models--o--m/refs/main").write_text("bb\r\n")
        self.assertEqual(self.numbers(AB, "parameters=models--o--m/"), [2, 2])
        self.assertEqual(self.numbers(AB, "parameters=models--o--m/snapshots/aa"), [1, 1])
        options = "parameters=models--o--m export=models--o--m/blobs/bb0"
        self.assertIn("would overwrite an input", self.error(model_of(AB), options))

    def test_a_folder_that_cannot_be_read_says_why(self):
        for path in ("two/x", "two/y", "both/model", "both/adapter_model", "pipeline/unet/model"):
            save(f"{path}.safetensors", {"a": 1, "b": 2})
        for path in ("old/flax_model.msgpack", "old/pytorch_model.bin", "lfs/model.safetensors"):
            Path(path).parent.mkdir(exist_ok=True)
            Path(path).write_text("version https://git-lfs.github.com/spec/v1\n")
        os.mkdir("empty")
        for folder, message in {
            "two": "several checkpoints.*two/x.safetensors.*two/y.safetensors",
            "both": "several checkpoints.*adapter_model.safetensors.*both/model.safetensors",
            "pipeline": "only in its folders.*pipeline/unet",
            "old": "pytorch_model.bin.*torch.load",
            "lfs": "git lfs pull",
            "empty": "has no safetensors file",
        }.items():
            self.assertRegex(self.error(model_of(AB), f"parameters={folder}"), message)


class Lists(CheckpointTest):
    def setUp(self):
        super().setUp()
        save_shards("base")
        save("x,y/lr=1.safetensors", {"b": 3})

    def test_a_later_source_overrides(self):
        self.assertEqual(self.numbers(AB, "parameters=base,x,y"), [1, 3])
        self.assertEqual(self.numbers(AB, "parameters=x,y/lr=1.safetensors,base/"), [1, 2])
        self.assertEqual(self.numbers(["b"], "parameters=x,y"), [3])
        self.assertIn("'absent'", self.error(model_of(AB), "parameters=absent,base"))

    def test_an_export_with_a_comma_is_read_by_a_later_pass(self):
        later = "--prerun-fold=parameters=e,f.safetensors"
        self.output(model_of(AB), "parameters=base export=e,f.safetensors", later)

    def test_no_output_overwrites_a_source(self):
        files = [path for path in Path().rglob("*") if path.is_file()]
        before = [path.read_bytes() for path in files]
        for path in files:
            for options, flags in ((f"export={path}", ()), ("", ("-o", str(path)))):
                error = self.error(model_of(AB), f"parameters=base,x,y {options}".strip(), *flags)
                self.assertIn("overwrite", error)
        self.assertEqual([path.read_bytes() for path in files], before)
        for _ in range(2):
            self.output(model_of(AB), "parameters=base export=base/folded.safetensors")


unittest.main()
