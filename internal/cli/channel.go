package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/channel"
	"github.com/laneward/laneward/internal/channel/telegram"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// A bot is an account at a chat service.
type bot interface {
	channel.Transport
	// Name asks the service who the bot is. An input error means that it refuses the token.
	Name(context.Context) (string, error)
}

// bots has a constructor for each chat service, by the name of its channel.
var bots = map[string]func(token, apiURL string) (bot, error){
	"telegram": func(token, apiURL string) (bot, error) { return telegram.New(token, apiURL) },
}

func (in *invocation) channel() *cli.Command {
	return &cli.Command{
		Name: "channel", Category: groupQueue, Usage: "steer lanes from a chat",
		Subcommands: []*cli.Command{{
			Name: "login", ArgsUsage: "CHANNEL", Action: in.withRunner(in.channelLogin),
			Usage: "store the token of a telegram bot, read from stdin or a hidden prompt",
		}},
	}
}

func (in *invocation) channelLogin(c *cli.Context, r *runner.Runner) error {
	name := c.Args().First()
	if bots[name] == nil { // the name is not quoted, because the person may have typed the token there
		return fault.Input("there is no such channel").Hint("laneward channel login telegram")
	}
	settings, err := r.Settings("").Load()
	if err != nil {
		return err
	}
	label := "the " + name + " token"
	token, err := in.readHidden(c.Context, label)
	if err != nil {
		return err
	}
	token, err = secrets.Clean(label, token)
	if err != nil {
		return err
	}
	b, err := bots[name](token, settings.Channels[name].APIURL)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Context, 10*time.Second)
	defer cancel()
	who, err := b.Name(ctx)
	if fault.IsInput(err) || c.Err() != nil {
		return err
	}
	if err != nil {
		who = "your bot"
		in.warn("", "the token could not be checked: "+err.Error())
	}
	if err := channel.SaveToken(r.Dirs, name, token); err != nil {
		return err
	}
	in.out.say("", "stored the token")
	if len(settings.Channels[name].Whitelist) == 0 {
		in.out.row(caution, 9, "whitelist", fmt.Sprintf(`nobody is trusted yet: put "channels": {%q: {"whitelist": ["YOUR_ID"]}} in %s`, name, r.Dirs.ConfigFile()))
	}
	in.out.row(note, 9, "next", "start or restart laneward serve, and write to "+who+"; the log has the id of whoever is not listed")
	return nil
}

// channels returns the channels that have a token, for serve to run.
func (in *invocation) channels(r *runner.Runner) (all []*channel.Channel, err error) {
	for name, open := range bots {
		token, err := channel.Token(r.Dirs, name)
		if err != nil {
			return nil, err
		}
		settings, err := r.Settings("").Load()
		if token == "" {
			if _, wanted := settings.Channels[name]; wanted {
				in.warn("", name+" is off, because it has no token: laneward channel login "+name)
			}
			continue
		}
		if err != nil { // without the api_url of the settings, the token could go to the wrong server
			return nil, err
		}
		for _, warning := range settings.Warnings {
			in.warn("", warning)
		}
		b, err := open(token, settings.Channels[name].APIURL)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", channel.TokenFile(r.Dirs, name), err)
		}
		in.step("", fmt.Sprintf("%s is on, with %s", name, plain.Count(len(settings.Channels[name].Whitelist), "trusted sender")))
		all = append(all, &channel.Channel{Name: name, Transport: b, Runner: r, Warn: in.warn})
	}
	return all, nil
}
