# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Booting the root, from the kernel and the initramfs in its own /boot.

# The firmware's db has this key of the ovmf package, whose pass phrase is public.
ENROLLED=/usr/share/ovmf/PkKek-1-snakeoil
KERNEL_ARGS='console=ttyS0 loglevel=5 oops=panic panic=-1 mitigations=off no_timer_check'
KERNEL_ARGS+=' root=root rw rootfstype=9p init=/init'
KERNEL_ARGS+=' rootflags=trans=virtio,version=9p2000.L,msize=262144,cache=loose'

# The software HCA and its bridge are in no package.
build_fabric() {
	in_root env HOME=/root KVER="$R" PARTS=sim BUILD=/tmp/sim /madcore/scripts/build-modules -s &&
		cp "$ROOT/tmp/sim/$R/ib_madsim.ko" "$ROOT/modules" &&
		in_root make -s -C /madcore/sim/bridge/daemon O=/programs &&
		in_root openssl rsa -passin pass:snakeoil -in $ENROLLED.key -out /root/enrolled.key &&
		in_root "/lib/modules/$R/build/scripts/sign-file" sha256 /root/enrolled.key \
			$ENROLLED.pem /modules/ib_madsim.ko
}

# The firmware starts only what is signed, so kernel, initramfs and arguments become one file.
make_signed_image() {
	echo "$KERNEL_ARGS" >"$ROOT/tmp/cmdline" && mkdir -p "$ROOT/efi/EFI/BOOT" &&
		in_root objcopy \
			--add-section .cmdline=/tmp/cmdline --change-section-vma .cmdline=0x30000 \
			--add-section .linux="/boot/vmlinuz-$R" --change-section-vma .linux=0x2000000 \
			--add-section .initrd="/boot/initrd.img-$R" --change-section-vma .initrd=0x3000000 \
			/usr/lib/systemd/boot/efi/linuxx64.efi.stub /tmp/linux.efi &&
		in_root sbsign --key /root/enrolled.key --cert $ENROLLED.pem \
			--output /efi/EFI/BOOT/BOOTX64.EFI /tmp/linux.efi
}

# boot bios|secure STAGE: run that stage of guest.sh, and adopt its results.
boot() {
	local out=$OUT/$2 path=${ROOT//,/,,} share=local,security_model=none,multidevs=remap
	local qemu=(qemu-system-x86_64 -nodefaults -display none -no-reboot -nic none -m 1024)

	if grep -qwE 'vmx|svm' /proc/cpuinfo && { : <>/dev/kvm; } 2>/dev/null; then
		qemu+=(-accel kvm -cpu host)
	else
		qemu+=(-accel tcg -cpu "qemu64,+rdrand")
	fi
	if [ "$1" = secure ]; then
		require "$2: the kernel is signed for Secure Boot" make_signed_image
		qemu+=(-machine "q35,smm=on" -global "driver=cfi.pflash01,property=secure,value=on"
		       -drive "if=pflash,format=raw,readonly=on,file=$path/usr/share/OVMF/OVMF_CODE_4M.secboot.fd"
		       -drive "if=pflash,format=raw,file=$path/usr/share/OVMF/OVMF_VARS_4M.snakeoil.fd"
		       -drive "if=virtio,format=raw,readonly=on,file=fat:$path/efi")
	else
		qemu+=(-kernel "$ROOT/boot/vmlinuz-$R" -initrd "$ROOT/boot/initrd.img-$R"
		       -append "$KERNEL_ARGS")
	fi

	mkdir -p "$out"
	: >"$out/tap"
	echo "bash /madcore/tests/package/guest.sh $2" >"$out/command"
	timeout --foreground 900 "${qemu[@]}" -serial stdio \
		-virtfs "$share,mount_tag=root,path=$path" \
		-virtfs "$share,mount_tag=madcore,path=${TOP//,/,,},readonly=on" \
		-virtfs "$share,mount_tag=out,path=${out//,/,,}" </dev/null >"$out/console.log" 2>&1
	sed -i -E "s/^((not )?ok [0-9]+ - )/\\1$2: /" "$out/tap"
	relay_tap "$out/tap"
	grep -q "^1\.\." "$out/tap" || tail -n 20 "$out/console.log" | note
	check "$2: the kernel does not complain" \
		prints_times 0 'WARNING:|BUG:|Oops|Kernel panic|Call Trace:' cat "$out/console.log"
}
