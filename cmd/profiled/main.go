// Command profiled loads user tags and answers questions about them: exact counts, profiles and ID lists.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"profiled/wire"
)

// Help for the fields of package wire comes from their doc tags, which the OpenAPI document shows too.
type commandLine struct {
	globals
	Version kong.VersionFlag `help:"Print the version."`

	Demo  demoCommand  `cmd:"" group:"Serve" help:"Generate a sample shop, load it and serve it."`
	Serve serveCommand `cmd:"" group:"Serve" help:"Serve the REST API."`

	Count    countCommand    `cmd:"" group:"Ask" help:"Count a crowd."`
	Counts   countsCommand   `cmd:"" group:"Ask" help:"Count several crowds at one moment."`
	Profile  profileCommand  `cmd:"" group:"Ask" help:"Show how a crowd differs from everyone."`
	Crosstab crosstabCommand `cmd:"" group:"Ask" help:"Count a crowd by two tags."`
	Explain  explainCommand  `cmd:"" group:"Ask" help:"Count each clause, show the plan, or say why a user is in or out."`
	Changes  changesCommand  `cmd:"" group:"Ask" help:"Count who entered and left a crowd since a generation."`
	Members  membersCommand  `cmd:"" group:"Ask" help:"List a page of a crowd."`
	Export   exportCommand   `cmd:"" group:"Ask" help:"Write a crowd's IDs, with any tags."`
	Tags     tagsCommand     `cmd:"" group:"Ask" help:"List the tags."`
	Values   valuesCommand   `cmd:"" group:"Ask" help:"List a tag's values."`
	User     userCommand     `cmd:"" group:"Ask" help:"Show one user's tags."`

	Audience audienceCommands `cmd:"" group:"Author" help:"Save, upload, split and compare audiences."`
	Describe describeCommand  `cmd:"" group:"Author" help:"Give a tag a title, a description or a category."`
	Update   updateCommand    `cmd:"" group:"Author" help:"Change a user's tags in real time."`

	Load        loadCommand        `cmd:"" group:"Load" help:"Load tags into a new generation."`
	Jobs        jobsCommand        `cmd:"" group:"Load" help:"List loads and other jobs."`
	Cancel      cancelCommand      `cmd:"" group:"Load" help:"Cancel a job."`
	Drop        dropCommand        `cmd:"" group:"Load" help:"Drop tags, in a new generation."`
	Generations generationsCommand `cmd:"" group:"Load" help:"List the generations."`
	Switch      switchCommand      `cmd:"" group:"Load" help:"Make a staged or kept generation live."`
	Rollback    rollbackCommand    `cmd:"" group:"Load" help:"Go back to the previous generation."`
	Discard     discardCommand     `cmd:"" group:"Load" help:"Discard the staged generation."`

	Ingest    ingestCommand    `cmd:"" group:"Events" help:"Add files of events to a log."`
	Log       logCommands      `cmd:"" group:"Events" help:"List, query, trim and drop logs."`
	View      viewCommands     `cmd:"" group:"Events" help:"Define and query wide tables over logs."`
	Lookup    lookupCommands   `cmd:"" group:"Events" help:"Load the tables that views look values up in."`
	Funnel    funnelCommand    `cmd:"" group:"Events" help:"Count the users who took some steps."`
	Retention retentionCommand `cmd:"" group:"Events" help:"Count who came back, by cohort."`

	Token   tokenCommands  `cmd:"" group:"Administer" help:"Create, list and revoke tokens."`
	Audit   auditCommand   `cmd:"" group:"Administer" help:"Show who exported, changed, switched or erased what."`
	Erase   eraseCommand   `cmd:"" group:"Administer" help:"Erase users, and keep them out."`
	Readmit readmitCommand `cmd:"" group:"Administer" help:"Let an erased ID in again."`
	Purge   purgeCommand   `cmd:"" group:"Administer" help:"Remove the erased users from every file."`
	Verify  verifyCommand  `cmd:"" group:"Administer" help:"Check every file of the store, and the catalog."`
	Backup  backupCommand  `cmd:"" group:"Administer" help:"Write a consistent copy of the store and the catalog."`
	Restore restoreCommand `cmd:"" group:"Administer" help:"Make a new data directory of a backup."`
}

// ballast is never touched, so it takes no memory. It spaces out the collections of a heap that is otherwise a few
// megabytes, since the data is in mapped files.
var ballast []byte //nolint:unused // being there is its use

func main() {
	ballast = make([]byte, 32<<20)
	os.Exit(run())
}

func run() int {
	var line commandLine
	parser := newParser(&line)
	command, err := parser.Parse(os.Args[1:])
	if wrong, ok := errors.AsType[*kong.ParseError](err); ok && len(os.Args) == 1 {
		parser.Stdout = os.Stderr
		_ = wrong.Context.PrintUsage(false)
		return 2
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "profiled: %v\nRun it with --help for the usage.\n", err)
		return 2
	}
	noteVariables(command)
	// A second signal ends the process at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	line.ctx = ctx
	if err := command.Run(&line.globals); err != nil {
		fmt.Fprintln(os.Stderr, "profiled:", err)
		return 1
	}
	return 0
}

func newParser(line *commandLine) *kong.Kong {
	return kong.Must(line, kong.Name("profiled"), kong.Vars{"version": version()},
		kong.Description("Exact counts, profiles and exports of users, by their tags."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, NoExpandSubcommands: true}), kong.PostBuild(helpFromDocs),
		kong.PostBuild(addVariables), kong.PostBuild(expressionsFromStdin), kong.TypeMapper(reflect.TypeFor[wire.Names](), kong.MapperFunc(addNames)))
}

func helpFromDocs(k *kong.Kong) error {
	return kong.Visit(k.Model, func(node kong.Visitable, next kong.Next) error {
		if value, ok := node.(*kong.Value); ok && value.Help == "" {
			value.Help = value.Tag.Get("doc")
		}
		return next(nil)
	})
}

// release is set by .ci/release. Any other build has the version that Go gave it.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
