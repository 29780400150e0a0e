#!/bin/sh
# The node's init, in namespaces of its own. $1 is its disk, which lasts from one boot to the next.
set -eu
[ $$ = 1 ] || { echo "this must be the first process of a new PID namespace" >&2; exit 1; }
disk=$1 config=$PWD

mount --make-rprivate /
mount -t proc proc /proc
mount -t tmpfs tmpfs /run
mount --bind "$disk/lib" /var/lib
mount --bind "$disk/log" /var/log
touch /var/lib/traefik
mount --bind "$(command -v traefik)" /var/lib/traefik
mount -o remount,bind,ro /
export TMPDIR=/run

# Mounted anew, each hierarchy begins at the suite's own cgroup.
grep -E '^\S+ /sys/fs/cgroup/' /proc/mounts > /run/cgroups
while read -r _ path type options _; do
  umount "$path"
  mount -t "$type" -o "$options" "$type" "$path"
done < /run/cgroups

# These belong to the whole machine. The kubelet writes each unless it finds the value that it wants.
while read -r name value; do
  echo "$value" > "/run/${name##*/}"
  mount --bind "/run/${name##*/}" "/proc/sys/$name"
done < sysctls

# The suite plugs in eth0, and then closes the input.
cat > /dev/null
hostname node
ip link set lo up
ip address add "$NODE_ADDRESS/24" dev eth0
ip link set eth0 up
ip route add default via "$OUTSIDE_ADDRESS"

keep() { while :; do "$@" >> "/var/log/$1.log" 2>&1 || sleep 1; done; }

mkdir /run/cni-config
sed "s|POD_RANGE|$POD_RANGE|" cni.conflist > /run/cni-config/node.conflist
keep containerd --config "$config/containerd.toml" &
if [ ! -e /var/lib/imported ]; then
  for image in "$disk"/*.tar; do
    ctr --connect-timeout 60s --namespace k8s.io images import "$image"
  done
  touch /var/lib/imported
fi
keep kubelet --config "$config/kubelet.yaml" --kubeconfig "$disk/kubelet.kubeconfig" --node-ip "$NODE_ADDRESS" &
# It would also size the machine's table of connections.
keep kube-proxy --kubeconfig "$disk/network.kubeconfig" --cluster-cidr "$POD_RANGE" --oom-score-adj 0 --conntrack-max-per-core 0 &
keep kube-router --kubeconfig "$disk/network.kubeconfig" --service-cluster-ip-range "$SERVICE_RANGE" \
  --run-firewall --run-router=false --run-service-proxy=false --enable-cni=false &
wait
