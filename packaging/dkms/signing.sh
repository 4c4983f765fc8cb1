# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Whether KVER would accept the signature that DKMS gave our modules. One that it rejects
# gives way to the stock module, but here the administrator can be told in time.

SECURE_BOOT=/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c

certificate() {
	if is_ubuntu; then
		dkms_setting mok_certificate /var/lib/shim-signed/mok/MOK.der
	else
		dkms_setting mok_certificate /var/lib/dkms/mok.pub
	fi
}

# For a kernel that is not running, this boot is the best guide to the next.
signatures_are_enforced() {
	grep -qsE '^CONFIG_(MODULE_SIG_FORCE|LOCK_DOWN_KERNEL_FORCE_(INTEGRITY|CONFIDENTIALITY))=y' \
		"$HEADERS/.config" "/boot/config-$KVER" ||
		grep -qsx Y /sys/module/module/parameters/sig_enforce ||
		grep -qsE '\[(integrity|confidentiality)\]' /sys/kernel/security/lockdown ||
		{ takes_keys_from_firmware && secure_boot_is_on; }
}

# Four bytes of attributes come before the value. shim may have turned its checks off.
secure_boot_is_on() {
	[[ $(od -An -tu1 -j4 -N1 $SECURE_BOOT 2>/dev/null) == *1 ]] &&
		[[ $(od -An -tu1 -N1 /sys/firmware/efi/mok-variables/MokSBStateRT 2>/dev/null) != *1 ]]
}

# Distributions patch this in, together with the option. Upstream keeps those keys for kexec.
takes_keys_from_firmware() {
	grep -qsx CONFIG_LOCK_DOWN_IN_EFI_SECURE_BOOT=y "$HEADERS/.config" "/boot/config-$KVER"
}

# The keyrings, unlike mokutil, show what the kernel has really taken.
trusted_keys() {
	local keyring keyrings=(.builtin_trusted_keys .secondary_trusted_keys)

	! takes_keys_from_firmware || keyrings+=(.platform)
	for keyring in "${keyrings[@]}"; do
		keyctl show "%:$keyring" 2>/dev/null || true
	done
}

plain_hex() {
	tr -cd '[:xdigit:]' | tr A-F a-f | sed 's/^\(00\)*//'
}

# from_certificate OPENSSL-OPTION...: a number, in hex. sign-file takes DER and PEM.
from_certificate() {
	local form

	for form in DER PEM; do
		openssl x509 -inform $form -in "$(certificate)" -noout "$@" 2>/dev/null && break
	done | sed -n 's/^serial=//p; /^ /p' | plain_hex
}

signature_accepted() {
	local why='module signatures are enforced, and' serial key module

	signatures_are_enforced || return 0

	serial=$(from_certificate -serial)
	for module in "${MODULES[@]}"; do
		[[ -n $serial && $(modinfo -F sig_key "$(built_module "$module")" | plain_hex) == "$serial" ]] ||
			refuse "$why $module is not signed with $(certificate)" \
			       "Look at the signing settings in /etc/dkms/framework.conf." || return
	done

	command -v keyctl >/dev/null ||
		refuse "$why keyctl is missing to look for our key" "Install keyutils." || return
	# The kernel names a key by its subject key identifier, or else by its serial number.
	key=$(from_certificate -ext subjectKeyIdentifier)
	grep -qE ": (00)*${key:-$serial}\$" <<<"$(trusted_keys)" ||
		refuse "$why the key $(certificate) is not enrolled" \
		       "Run: mokutil --import $(certificate)" \
		       "Confirm it at the next boot, and then run: madcore-modules sync"
}
