package notify

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	service = "org.freedesktop.Notifications"
	path    = "/org/freedesktop/Notifications"
	timeout = 5 * time.Second
)

var markupEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Desktop shows m by way of the session's D-Bus. It connects each time, because
// laneward serve may keep running while the person logs out and in again.
func Desktop(ctx context.Context, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer bus.Close()
	if err := bus.Auth(nil); err != nil {
		return err
	}
	if err := bus.Hello(); err != nil {
		return err
	}
	desktop := bus.Object(service, path)
	var capabilities []string
	if err := desktop.CallWithContext(ctx, service+".GetCapabilities", 0).Store(&capabilities); err != nil {
		return err
	}
	// Without escaping, a lane could put a link or an image in the body. The summary is never read as markup.
	if slices.Contains(capabilities, "body-markup") {
		m.Body = markupEscaper.Replace(m.Body)
	}
	const replaces, icon, defaultTimeout = uint32(0), "", int32(-1)
	return desktop.CallWithContext(ctx, service+".Notify", 0,
		"Laneward", replaces, icon, m.Summary, m.Body, []string{}, map[string]dbus.Variant{}, defaultTimeout).Err
}
