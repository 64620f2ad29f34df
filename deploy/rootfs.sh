#!/usr/bin/env bash
# Lays out the image's whole file system around a binary, taking its libraries, CA roots and time zones from this host.
set -euo pipefail
binary=${1:?usage: rootfs.sh BINARY FOLDER} root=${2:?usage: rootfs.sh BINARY FOLDER}
umask 022

install -D --mode=755 "$binary" "$root/bin/ebbtide"
# Cluster Autoscaler's chart runs the first, and governor's CronJob may run the second.
ln -s bin/ebbtide "$root/cluster-autoscaler"
ln -s ebbtide "$root/bin/governor"

ldd "$binary" | grep -o '/[^ ]*' | while read -r library; do
  install -D --mode=755 "$library" "$root$library"
done
install -D --mode=644 /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/ca-certificates.crt"
mkdir -p "$root/usr/share"
cp -R /usr/share/zoneinfo "$root/usr/share/"

echo 'ebbtide:x:65532:65532::/:/sbin/nologin' >"$root/etc/passwd"
echo 'ebbtide:x:65532:' >"$root/etc/group"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
chmod -R a+rX "$root"
