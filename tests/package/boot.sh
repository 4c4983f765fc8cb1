# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Booting the root, from the kernel and the initramfs in its own /boot.

# The firmware's db has this key of the ovmf package, whose pass phrase is public.
ENROLLED=/usr/share/ovmf/PkKek-1-snakeoil

# The software HCA and its bridge are in no package.
build_fabric() {
	in_root env HOME=/root KVER="$R" UNTESTED_KERNEL=yes PARTS=sim BUILD=/tmp/sim \
		/madcore/scripts/build-modules -s &&
		cp "$ROOT/tmp/sim/$R/ib_madsim.ko" "$ROOT/modules" &&
		in_root make -s -C /madcore/sim/bridge/daemon O=/programs
}

sign_fabric() {
	in_root openssl rsa -passin pass:snakeoil -in $ENROLLED.key -out /root/enrolled.key &&
		in_root "/lib/modules/$R/build/scripts/sign-file" sha256 /root/enrolled.key \
			$ENROLLED.pem /modules/ib_madsim.ko
}

# The firmware starts only what is signed, so kernel, initramfs and arguments become one file.
make_signed_image() {
	echo "$KERNEL_ARGS $OWN_ROOT_ARGS" >"$ROOT/tmp/cmdline" && mkdir -p "$ROOT/efi/EFI/BOOT" &&
		in_root objcopy \
			--add-section .cmdline=/tmp/cmdline --change-section-vma .cmdline=0x30000 \
			--add-section .linux="/boot/vmlinuz-$R" --change-section-vma .linux=0x2000000 \
			--add-section .initrd="/boot/initrd.img-$R" --change-section-vma .initrd=0x3000000 \
			/usr/lib/systemd/boot/efi/linuxx64.efi.stub /tmp/linux.efi &&
		in_root sbsign --key /root/enrolled.key --cert $ENROLLED.pem \
			--output /efi/EFI/BOOT/BOOTX64.EFI /tmp/linux.efi
}

# boot bios|secure STAGE [KERNEL-ARG]: run that stage of guest.sh, and adopt its results.
boot() {
	local secure='' arguments=${3-}

	[ "$INITRAMFS" != dracut ] || arguments+=' root=virtfs:root'
	if [ "$1" = secure ]; then
		require "$2: the kernel is signed for Secure Boot" make_signed_image
		secure=1
	fi
	LABEL=$2 relay_guest "$R" "$OUT/$2" ROOT="$ROOT" SECURE_BOOT=$secure HOME=/root \
		APPEND="$arguments" bash /madcore/tests/package/guest.sh "$2"
}
