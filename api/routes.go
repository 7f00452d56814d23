package api

import "profiled/wire"

func (s *server) addRoutes() {
	svc := s.service
	handle(s, wire.Count, svc.Count)
	handle(s, wire.Counts, svc.Counts)
	handle(s, wire.Profile, svc.Profile)
	handle(s, wire.Crosstab, svc.Crosstab)
	handle(s, wire.Explain, svc.Explain)
	handle(s, wire.Changes, svc.Changes)
	handle(s, wire.Members, svc.Members)
	register(s, wire.Export, s.export)
	handle(s, wire.ExportTable, svc.ExportTable)

	handle(s, wire.Tags, svc.Tags)
	handle(s, wire.TagValues, svc.TagValues)
	handle(s, wire.DescribeTag, svc.DescribeTag)
	handle(s, wire.User, svc.User)
	handle(s, wire.Update, svc.Update)
	handle(s, wire.EraseUser, svc.EraseUser)
	handle(s, wire.Erase, svc.Erase)
	handle(s, wire.Readmit, svc.Readmit)
	handle(s, wire.Purge, svc.Purge)

	handle(s, wire.Audiences, svc.Audiences)
	handle(s, wire.GetAudience, svc.Audience)
	handle(s, wire.PutAudience, svc.PutAudience)
	handle(s, wire.DeleteAudience, svc.DeleteAudience)
	handle(s, wire.Split, svc.Split)
	handle(s, wire.Overlap, svc.Overlap)
	handle(s, wire.CheckUsers, svc.CheckUsers)
	handle(s, wire.UserAudiences, svc.UserAudiences)
	handle(s, wire.DoNotContact, svc.DoNotContact)

	handleRaw(s, wire.Upload, svc.Upload)
	handle(s, wire.Load, svc.Load)
	handle(s, wire.Jobs, svc.Jobs)
	handle(s, wire.GetJob, svc.Job)
	handle(s, wire.CancelJob, svc.CancelJob)
	handle(s, wire.Drop, svc.Drop)
	handle(s, wire.Generations, svc.Generations)
	handle(s, wire.Switch, svc.Switch)
	handle(s, wire.Rollback, svc.Rollback)
	handle(s, wire.Discard, svc.Discard)

	handle(s, wire.Me, svc.Me)
	handle(s, wire.Tokens, svc.Tokens)
	handle(s, wire.CreateToken, svc.CreateToken)
	handle(s, wire.RevokeToken, svc.RevokeToken)
	handle(s, wire.Audit, svc.Audit)
}
