// Package telegram carries a channel over the Bot API. It polls, so no port is opened.
// Call New for a Bot, which is a channel.Transport.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/laneward/laneward/internal/channel"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/poll"
)

const (
	pollTime     = 50 * time.Second
	retryPause   = 5 * time.Second
	loginCommand = "laneward channel login telegram"
)

var validToken = lazyregexp.New(`^[0-9]+:[\w-]+$`)

// Bot is a channel.Transport.
type Bot struct{ token, apiURL string }

// New returns the bot that token stands for. It sends no request.
func New(token, apiURL string) (*Bot, error) {
	if !validToken.MatchString(token) {
		return nil, fault.Input("that is not a Telegram bot's token, which has the form 123456:LETTERS").
			Hint("get one from @BotFather, then: %s", loginCommand)
	}
	return &Bot{token, cmp.Or(apiURL, "https://api.telegram.org")}, nil
}

// client follows no redirect, which would pass the token on as the Referer.
var client = &http.Client{
	Timeout:       pollTime + 10*time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (b *Bot) api(options ...bot.Option) *bot.Bot {
	options = append(options, bot.WithServerURL(b.apiURL), bot.WithHTTPClient(pollTime, client), bot.WithSkipGetMe())
	api, _ := bot.New(b.token, options...) // it fails only for an empty token, which New has refused
	return api
}

// Name returns the bot's @name. An input error means that the token was refused.
func (b *Bot) Name(ctx context.Context) (string, error) {
	me, err := b.api().GetMe(ctx)
	if err != nil {
		return "", b.translate(err)
	}
	return "@" + me.Username, nil
}

// Listen implements channel.Transport.
func (b *Bot) Listen(ctx context.Context, receive func(channel.Incoming), warn func(error)) (fatal error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	onError := func(err error) {
		err = b.translate(err)
		if fault.IsInput(err) { // the token is refused
			fatal = err
			stop()
		} else if ctx.Err() == nil {
			warn(err)
		}
	}
	backlog, ok := b.countBacklog(ctx, onError)
	if !ok {
		return fatal
	}
	handle := func(_ context.Context, _ *bot.Bot, update *models.Update) {
		backlog--
		if m := update.Message; isOwnPrivateMessage(m) {
			receive(channel.Incoming{
				Sender: strconv.FormatInt(m.From.ID, 10), Text: m.Text, Sent: time.Unix(int64(m.Date), 0), Backlog: backlog >= 0,
			})
		}
	}
	b.api(bot.WithDefaultHandler(handle), bot.WithNotAsyncHandlers(), bot.WithErrorsHandler(onError),
		bot.WithAllowedUpdates(bot.AllowedUpdates{models.AllowedUpdateMessage})).Start(ctx)
	return fatal
}

// countBacklog asks how many updates wait already, and keeps trying until ctx ends. Listen
// counts old messages instead of comparing dates, because Telegram's clock may differ from ours.
func (b *Bot) countBacklog(ctx context.Context, onError func(error)) (count int, ok bool) {
	for {
		info, err := b.api().GetWebhookInfo(ctx)
		if err == nil {
			return info.PendingUpdateCount, true
		}
		onError(err)
		asked, _ := errors.AsType[channel.SlowDown](b.translate(err))
		if poll.Pause(ctx, max(retryPause, time.Duration(asked))) != nil {
			return 0, false
		}
	}
}

// isOwnPrivateMessage reports whether a person typed m in a private chat with the bot, and
// did not forward it. An edited message never gets here, since it is another kind of update.
func isOwnPrivateMessage(m *models.Message) bool {
	return m != nil && m.From != nil && !m.From.IsBot && m.Chat.Type == models.ChatTypePrivate && m.Chat.ID == m.From.ID &&
		m.ForwardOrigin == nil && m.ViaBot == nil && m.Text != ""
}

// Limit implements channel.Transport.
func (b *Bot) Limit() int { return 4096 }

// Send implements channel.Transport. It marks quoted and literal lines as code, because
// Telegram makes links and commands clickable everywhere else. A tap on code copies it whole.
func (b *Bot) Send(ctx context.Context, to string, m channel.Message) error {
	var entities []models.MessageEntity
	offset := 0
	for i, line := range m {
		length := channel.Length(line.String())
		switch {
		case line.Kind == channel.Literal:
			entities = append(entities, models.MessageEntity{Type: models.MessageEntityTypeCode, Offset: offset, Length: length})
		case line.Kind == channel.Quoted && i > 0 && m[i-1].Kind == channel.Quoted:
			entities[len(entities)-1].Length += 1 + length
		case line.Kind == channel.Quoted:
			entities = append(entities, models.MessageEntity{Type: models.MessageEntityTypePre, Offset: offset, Length: length})
		}
		offset += length + 1
	}
	_, err := b.api().SendMessage(ctx, &bot.SendMessageParams{
		ChatID: to, Text: m.String(), Entities: entities, LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: bot.True()},
	})
	if errors.Is(err, bot.ErrorForbidden) || errors.Is(err, bot.ErrorBadRequest) {
		return fault.Host("%w for %s: %w", channel.ErrUndeliverable, to, b.translate(err)).
			Hint("a bot can write only to someone who has started it, and has not blocked it")
	}
	return b.translate(err)
}

// translate turns the library's error into one that a channel understands. It removes the
// token, which is in every URL of the API, and so may be in a proxy's error page.
func (b *Bot) translate(err error) error {
	if limit, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		return channel.SlowDown(time.Duration(limit.RetryAfter) * time.Second)
	}
	if err == nil {
		return nil
	}
	_, secret, _ := strings.Cut(b.token, ":")
	safe := fault.Host("%.300s", strings.ReplaceAll(err.Error(), secret, "***"))
	switch {
	case errors.Is(err, bot.ErrorUnauthorized):
		return fault.Input("the Bot API refuses the token").Hint("get it again from @BotFather, then: %s", loginCommand)
	case errors.Is(err, bot.ErrorConflict):
		return safe.Hint("another program has this bot, by polling or by a webhook; stop it, or give Laneward a bot of its own")
	}
	return safe
}
