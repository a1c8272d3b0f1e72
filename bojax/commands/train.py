"""Trains a named config, or resumes its run. With --config, --help lists that config's flags."""

import dataclasses

from bojax.commands import RUNS, Parser, keep_freed_memory, start_jax


def main(argv: list[str]) -> None:
    parser = Parser("bojax train", description=__doc__, add_help=False, allow_abbrev=False)
    parser.add_argument(
        "--config", metavar="NAME", help="such as rds, kanizsa, stereo, photo or folder"
    )
    parser.add_argument("--list", action="store_true", help="list the configs")
    parser.add_argument(
        "--workdir", metavar="DIR", help="the run's folder, or gs://... (default: runs/NAME)"
    )
    parser.add_source()
    parser.add_encoder()
    parser.add_argument(
        "--profile", action="store_true", help="trace ten steps for TensorBoard's profiler"
    )
    parser.add_processes()
    args, overrides = parser.parse_known_args(argv)
    if {"-h", "--help"} & set(overrides):
        parser.print_help()
        if args.config is None:
            return

    from bojax.datasets import catalog
    from bojax.training.presets import PRESETS, preset

    if args.list:
        for name, listed in PRESETS.items():
            data = catalog.name_of(listed.data)
            print(f"{name:28}{data:12}{listed.steps:7} steps of {listed.batch_size}")
        return
    if args.config is None:
        parser.error(f"give --config, one of: {', '.join(PRESETS)}")
    config = parser.overridden(preset(args.config), overrides)
    config = dataclasses.replace(config, data=catalog.with_source(config.data, args.source))
    keep_freed_memory()
    start_jax(args)

    from bojax.training.loop import train

    workdir = args.workdir or f"{RUNS}/{args.config}"
    train(config, workdir, encoder=args.encoder, profile=args.profile)
    print(f"The trained model is in {workdir}")
