#!/bin/sh
# Installs the packages that its arguments name, with the image's own package
# manager. Standard input has the certificates to trust besides the image's.
# APT_OPTIONS has further options for apt. DNF_PACKAGES and APK_PACKAGES have
# the same packages as the arguments, by their names for dnf and apk.
set -eu

# Laneward tells these failures from that of a package by their exit codes.
no_manager=90
no_index=91

has() { command -v "$1" >/dev/null; }

# An image that was built without a registry has no sources, since the host's are private.
write_apt_sources() {
	# shellcheck source=/dev/null
	. /etc/os-release
	if [ -n "${UBUNTU_CODENAME:-}" ]; then
		key=ubuntu suite=$UBUNTU_CODENAME parts='main universe'
		case $(dpkg --print-architecture) in
		amd64) archive=http://archive.ubuntu.com/ubuntu ;;
		*) archive=http://ports.ubuntu.com/ubuntu-ports ;;
		esac
		security=$archive
	else
		key=debian suite=${VERSION_CODENAME:-sid} parts=main
		archive=http://deb.debian.org/debian
		security=$archive-security
	fi
	deb="deb [signed-by=/usr/share/keyrings/$key-archive-keyring.gpg]"
	printf '%s\n' "$deb $archive $suite $parts" "$deb $archive $suite-updates $parts" \
		"$deb $security $suite-security $parts" >/etc/apt/sources.list
}

# shellcheck disable=SC2086 # the options are several words
with_apt() {
	mkdir -p /etc/apt/apt.conf.d /etc/apt/preferences.d /etc/apt/sources.list.d \
		/var/lib/apt/lists/partial /var/cache/apt/archives/partial /var/log/apt
	grep -qsE '^(deb|URIs:)' /etc/apt/sources.list /etc/apt/sources.list.d/* || write_apt_sources
	export DEBIAN_FRONTEND=noninteractive
	# Pattern-Only keeps apt from reading an unknown name as a regular expression.
	options="${APT_OPTIONS:-} -q -o Acquire::https::CaInfo=$SSL_CERT_FILE -o Acquire::Languages=none
		-o APT::Cmd::Pattern-Only=true -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io"
	# One source that is out of reach, such as a vendor's, need not stop the others.
	apt-get $options update || true
	ls /var/lib/apt/lists/*_Packages* >/dev/null 2>&1 || exit $no_index
	apt-get $options install --yes --no-install-recommends --no-remove "$@"
	rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb
}

# A list of mirrors leads to hosts that the gate does not know. So where a
# repository's file gives the main server in a comment, use that.
with_dnf() {
	dnf=$1
	shift
	mkdir "$scratch/repos"
	for repo in /etc/yum.repos.d/*.repo; do
		[ -f "$repo" ] || continue
		edit=
		if grep -q '^# *baseurl=' "$repo"; then
			edit='/^metalink=/d; /^mirrorlist=/d; s/^# *baseurl=/baseurl=/; s|//download.example/|//dl.fedoraproject.org/|'
		fi
		sed "$edit" "$repo" >"$scratch/repos/${repo##*/}"
	done
	"$dnf" -y --setopt=reposdir="$scratch/repos" --setopt=cachedir="$scratch/cache" --setopt=sslcacert="$SSL_CERT_FILE" \
		--setopt=install_weak_deps=0 --setopt=skip_if_unavailable=1 install "$@"
}

scratch=/.packages-scratch
mkdir -m 755 $scratch
export SSL_CERT_FILE=$scratch/roots.pem
cat >$SSL_CERT_FILE
cat /etc/ssl/certs/ca-certificates.crt /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem >>$SSL_CERT_FILE 2>/dev/null || true

# shellcheck disable=SC2086 # a name has no space or pattern in it
if has apt-get; then
	with_apt "$@"
elif has apk; then
	apk add --no-cache $APK_PACKAGES
elif has dnf; then
	with_dnf dnf $DNF_PACKAGES
elif has microdnf; then
	with_dnf microdnf $DNF_PACKAGES
else
	exit $no_manager
fi
rm -rf $scratch
: >/.packages-installed
