package host

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/fault"
)

// The kernel's encoding of a POSIX access list, from linux/posix_acl_xattr.h.
const (
	aclAttribute = "system.posix_acl_access"
	aclVersion   = 2

	aclOwner = 0x01
	aclUser  = 0x02
	aclGroup = 0x04
	aclMask  = 0x10
	aclOther = 0x20
	aclNoID  = math.MaxUint32
)

// traverseOnlyACL encodes an access list that gives the owner every permission, uids
// only the permission to traverse, and everyone else none.
func traverseOnlyACL(uids []uint32) []byte {
	acl := binary.LittleEndian.AppendUint32(nil, aclVersion)
	add := func(tag, permissions uint16, id uint32) {
		acl = binary.LittleEndian.AppendUint16(acl, tag)
		acl = binary.LittleEndian.AppendUint16(acl, permissions)
		acl = binary.LittleEndian.AppendUint32(acl, id)
	}
	add(aclOwner, unix.R_OK|unix.W_OK|unix.X_OK, aclNoID)
	for _, uid := range slices.Sorted(slices.Values(uids)) {
		add(aclUser, unix.X_OK, uid)
	}
	add(aclGroup, 0, aclNoID)
	add(aclMask, unix.X_OK, aclNoID)
	add(aclOther, 0, aclNoID)
	return acl
}

// restrictDir creates dir if it is missing, gives it to the caller, and closes it to
// everyone else except uids. They can traverse it, but not list or change it. It does
// not keep them from a file beneath it whose name they know.
func restrictDir(dir string, uids []uint32) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := os.Chown(dir, os.Geteuid(), os.Getegid()); err != nil {
		return err
	}
	if err := unix.Setxattr(dir, aclAttribute, traverseOnlyACL(uids), 0); err != nil {
		return fault.Host("cannot set an access list on %s: %w", dir, err).
			Hint("mount a file system with POSIX ACLs there, or run Laneward as an ordinary user")
	}
	return nil
}

// isRestricted reports whether dir has the owner and access list that restrictDir
// gives it.
func isRestricted(dir string, uids []uint32) bool {
	info, err := os.Stat(dir)
	if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return false
	}
	want := traverseOnlyACL(uids)
	got := make([]byte, len(want))
	n, err := unix.Getxattr(dir, aclAttribute, got)
	return err == nil && bytes.Equal(got[:n], want)
}
