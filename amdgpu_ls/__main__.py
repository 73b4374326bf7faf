from amdgpu_ls.gc_tuning import until_exit


def run() -> None:
    with until_exit():
        from amdgpu_ls.cli.main import main

        main()


if __name__ == "__main__":
    run()
