"""Python as it is deployed: in containers, under other names, upgraded meanwhile, unprivileged."""

import os
import shutil
import subprocess

import pytest

from harness import matrix, system
from harness.matrix import TARGETS, Python
from harness.system import AS_NOBODY
from harness.target import children, wait_until

CONTAINER = """
    set -e
    PATH=$PATH:/usr/sbin
    mkdir root
    mount -t tmpfs none root
    cd root
    mkdir -p opt/python app usr/lib usr/lib64 old
    mount --rbind "$1" opt/python
    mount --rbind "$2" app
    for directory in lib lib64; do
        mount --rbind /usr/$directory usr/$directory
        ln -s usr/$directory $directory
    done
    pivot_root . old
    exec "/opt/python/bin/$3" /app/planted.py
"""


def assert_complete(snapshot):
    assert snapshot.count("__main__.Planted") == 5000
    assert snapshot.meta["replay"] == "on"
    assert snapshot.meta["replay_failures"] == 0


@pytest.fixture
def public_lab(lab):
    system.need_root()
    with system.public_lab(lab.programs) as opened:
        yield opened


def start_as_nobody(lab, program, **options):
    target = lab.spawn(*AS_NOBODY, program, lab.directory / "planted.py", **options)
    target.read()
    return target


def test_a_container_is_dumped_from_the_host(lab, old_new_python):
    system.need_namespaces()
    places = [old_new_python.prefix, TARGETS, old_new_python.path.resolve().name]
    shell = ["sh", "-c", CONTAINER, "sh", *places]
    runner = lab.spawn("unshare", "--user", "--map-root-user", "--mount", "--pid", "--fork", *shell)
    assert runner.read()["pid"] == 1
    (inside,) = children(runner.pid)
    snapshot = lab.snapshot("-p", inside)
    assert snapshot.meta["executable"].startswith("/opt/python/bin/")
    assert not os.path.exists(snapshot.meta["executable"])
    assert_complete(snapshot)
    assert runner.step()["planted"] == 5000


@pytest.mark.parametrize("prefix", [[], AS_NOBODY], ids=["root", "owner"])
@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "replaced"])
def test_a_program_that_has_gone_since_it_started(public_lab, find_python, prefix, replaced):
    program = shutil.copy(find_python("debian").path, public_lab.directory)
    target = start_as_nobody(public_lab, program)
    os.unlink(program)
    if replaced:
        shutil.copy(find_python(matrix.NEW).path, program)
    assert_complete(public_lab.dump(target, prefix=prefix))


@pytest.mark.parametrize("prefix", [[], AS_NOBODY], ids=["root", "owner"])
def test_a_libpython_that_was_upgraded_since(public_lab, find_python, prefix):
    debian = find_python("debian")
    installed = debian.evaluate("'{LIBDIR}/{INSTSONAME}'.format(**sysconfig.get_config_vars())")
    library = shutil.copy(installed, public_lab.directory)
    links = [library, f"-Wl,-rpath,{public_lab.directory}"]
    program = matrix.compile_c(public_lab.directory / "service", "launcher.c", *links)
    target = start_as_nobody(public_lab, program)
    os.unlink(library)
    shutil.copy(find_python(matrix.OLD).prefix / "lib" / "libpython3.8.so.1.0", library)
    assert_complete(public_lab.dump(target, prefix=prefix))


def test_a_user_dumps_their_own_process(public_lab, find_python):
    target = start_as_nobody(public_lab, find_python("debian").path)
    snapshot = public_lab.dump(target, prefix=AS_NOBODY)
    assert_complete(snapshot)
    assert snapshot.path.stat().st_uid == system.NOBODY


def test_another_users_process_is_refused(public_lab, find_python):
    target = public_lab.start(find_python("debian"), "planted.py")
    message = public_lab.refused("-p", target.pid, "heap.db", prefix=AS_NOBODY)
    assert "its owner is user 0" in message
    assert all(word in message for word in ("sudo", "Docker", "Kubernetes"))
    target.assert_running()


def test_root_without_the_capability_is_told_so(public_lab, find_python):
    target = start_as_nobody(public_lab, find_python("debian").path)
    prefix = ["setpriv", "--bounding-set=-sys_ptrace"]
    assert "lacks CAP_SYS_PTRACE" in public_lab.refused("-p", target.pid, "heap.db", prefix=prefix)


def test_a_program_without_symbols(lab, python):
    program = shutil.copy(python.path, lab.directory / "renamed")
    with open(program, "r+b") as file:
        file.seek(0x28)  # e_shoff: with no table of sections, there are no symbols to be read
        file.write(bytes(8))
        file.seek(0x3C)
        file.write(bytes(4))
    env = {"PYTHONHOME": str(python.prefix)}
    assert_complete(lab.dump(lab.start(Python("renamed", program), "planted.py", env=env)))


def test_a_pyinstaller_bundle(lab, find_python):
    builder = [find_python("bundler").path, "-m", "PyInstaller", "--onefile", "--log-level=ERROR"]
    subprocess.run([*builder, TARGETS / "planted.py"], cwd=lab.directory, check=True)
    bundle = lab.spawn(lab.directory / "dist" / "planted", env={"TMPDIR": str(lab.directory)})
    inner = bundle.read()["pid"]
    assert inner != bundle.pid
    snapshot = lab.dump(bundle)
    assert snapshot.meta["pid"] == inner
    assert_complete(snapshot)


def test_uwsgi(lab):
    system.need_program("uwsgi_python3")
    application = """
        import os, uwsgi

        class Planted:
            pass

        PLANTED = [Planted() for _ in range(1000 * uwsgi.worker_id())]
        open(f"ready.{os.getpid()}", "w").close()

        def application(environment, start):
            raise NotImplementedError
    """
    lab.write("site_app.py", application)
    options = "--master --workers 2 --lazy-apps --socket socket --module site_app --logto log"
    master = lab.spawn("uwsgi_python3", *options.split())
    wait_until(lambda: len(list(lab.directory.glob("ready.*"))) == 2, "the workers are ready")
    counts = [lab.snapshot("-p", pid).count("site_app.Planted") for pid in children(master.pid)]
    assert sorted(counts) == [1000, 2000]
    lab.pyheapdump("-p", master.pid, "--children", "tree")
    assert len(os.listdir(lab.directory / "tree")) == 3
