#!/bin/sh
# Makes the pod's account, and lets it run rootless Podman.
set -eu

echo 'laneward:x:1000:1000:Laneward:/home/laneward:/bin/sh' >>/etc/passwd
echo 'laneward:x:1000:' >>/etc/group
install -d -o 1000 -g 1000 /home/laneward

# A pod has the ids 0 to 65535. The account gets all but root's and its own,
# which is just enough for an image with files of the user "nobody".
printf 'laneward:1:999\nlaneward:1001:64535\n' | tee /etc/subuid >/etc/subgid

# As setuid programs these would need CAP_SYS_ADMIN, which the pod lacks.
chmod u-s /usr/bin/newuidmap /usr/bin/newgidmap
setcap cap_setuid=ep /usr/bin/newuidmap
setcap cap_setgid=ep /usr/bin/newgidmap

# No other program may raise its privileges.
for program in /usr/bin/* /usr/sbin/*; do
	if [ -u "$program" ] || [ -g "$program" ]; then chmod ug-s "$program"; fi
done

# The build's files have the modes that the person's umask gave them.
chmod -R a+rX /etc/containers

# A laneward that needs newer libraries than the image has fails here, and not in a pod.
laneward --version
