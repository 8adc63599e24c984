# shellcheck shell=bash disable=SC2034,SC2154 # scripts/vm sources this, after scripts/common.sh
# Fetching what the machines are made of, into the cache: a root disk, a kernel and an interpreter.

PATH=$PATH:/usr/sbin
suite=bookworm
work=$(mktemp -d -p /var/tmp)
trap 'rm -rf "$work"' EXIT

# make_disk IMAGE DIRECTORY SIZE
make_disk() {
    mke2fs -q -t ext4 -O ^has_journal -E root_owner=0:0 -d "$2" "$1" "$3" >/dev/null
}

# once DIRECTORY FUNCTION ARGUMENT...: unless the directory is there, the function fills $made, which
# then becomes it.
once() {
    local made=$1.$$
    [[ ! -d $1 ]] || return 0
    say "Fetching a part of the virtual machine into $1"
    mkdir -p "$made"
    "${@:2}"
    mv -T "$made" "$1" || rm -r "$made"
}

# Under emulation, compiling what pytest imports would take a minute at each start. The files are the
# same for every processor, so the suite's Python for this one makes them.
compile_modules() {
    scripts/debian-root "$suite" "$(dpkg --print-architecture)" "$work/native" python3-minimal
    local libraries=("$work"/native/usr/lib/*-linux-gnu)
    local loaders=("${libraries[0]}"/ld-linux-*.so.?)
    PYTHONHOME=$1/usr "${loaders[0]}" --library-path "${libraries[0]}" \
        "$work/native/usr/bin/python3" -m compileall -qq -s "$1" -p / "$1"/usr/lib/python3*
}

# make_root ARCHITECTURE PACKAGE...
make_root() {
    local root=$work/root
    scripts/debian-root "$suite" "$1" "$root" "${@:2}"
    mkdir -p "$root"/{dev,files,proc,sys,tmp,var/tmp,repository,opt/busybox}
    cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
    cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
    [[ ! -e $root/usr/bin/gcc ]] || ln -s gcc "$root/usr/bin/cc"
    compile_modules "$root"
    make_disk "$made/root.img" "$root" 6G
}

# make_initramfs ARCHITECTURE, for a kernel that has NVMe and ext4 only as modules.
make_initramfs() {
    local files=$work/initramfs version module
    scripts/debian-root "$suite" "$1" "$work/busybox" busybox-static
    mkdir -p "$files"/{dev,sys,root,modules}
    cp "$work/busybox/bin/busybox" "$files"
    install tests/vm/initramfs "$files/init"
    version=$(ls "$work/kernel/lib/modules")
    # Unpacking all the other modules would take half a minute.
    find "$work/kernel/usr/lib/modules/$version/kernel"/{block,crypto,lib,fs,drivers/nvme} \
        -name '*.ko*' -print0 | xargs -0 depmod --basedir "$work/kernel" "$version"
    modprobe --dirname "$work/kernel" --set-version "$version" --show-depends --all nvme ext4 |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >"$work/modules"
    while read -r module; do
        xz --decompress <"$module" >"$files/modules/${module##*/}.ko"
        echo "/modules/${module##*/}.ko"
    done <"$work/modules" >"$files/order"
    (cd "$files" && find . | cpio --quiet --create --format newc) >"$made/initramfs"
}

# make_kernel SUITE ARCHITECTURE PACKAGE
make_kernel() {
    scripts/debian-root --alone "$1" "$2" "$work/kernel" "$3"
    cp "$work"/kernel/boot/vmlinuz-* "$made/kernel"
    grep -q '^CONFIG_EXT4_FS=y' "$work"/kernel/boot/config-* || make_initramfs "$2"
}

# prepare_machine PROCESSOR KERNEL. Sets root_disk and kernel_options.
prepare_machine() {
    local architecture source directory
    local packages=(busybox-static dash util-linux mount base-passwd python3-pytest)
    if [[ $1 == x86_64 ]]; then
        install_packages vm
        architecture=amd64
        packages+=(python3-flask gunicorn)
    else
        install_packages vm vm-aarch64
        architecture=arm64
        # Only here can gcore's cores and hostile extensions be tested on this processor.
        packages+=(bash gdb-minimal gcc libpython3-dev)
    fi
    case $1/$2 in
    */6.1) source=(bookworm "$architecture" "linux-image-cloud-$architecture") ;;
    aarch64/16k) source=(trixie arm64 linux-image-arm64-16k) ;;
    *) fail "there is no kernel $2 for $1" ;;
    esac

    directory=$cache/vm/root-$suite-$1-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)
    once "$directory" make_root "$architecture" "${packages[@]}"
    root_disk=$directory/root.img

    directory=$cache/vm/kernel-$2-$1-$(cksum <tests/vm/initramfs | cut -d' ' -f1)
    once "$directory" make_kernel "${source[@]}"
    kernel_options=(-kernel "$directory/kernel")
    [[ ! -e $directory/initramfs ]] || kernel_options+=(-initrd "$directory/initramfs")
}

# prepare_python PROCESSOR NAME. Sets interpreter to its directory.
prepare_python() {
    local name=pythons-$1/$2 package
    package=$(awk -v name="$name" '$1 == name { print $2 }' tests/vm/pythons.txt)
    [[ -n $package ]] || fail "tests/vm/pythons.txt has no $name"
    interpreter=$cache/$name
    if [[ ! -x $interpreter/bin/python || -e $interpreter.unfinished ]]; then
        create_environment "$name" --platform "linux-$1" --no-pyc "$package"
    fi
}
