package cluster

// acceptLocked handles the first message of a conversation that another instance has started. It sets no bound on
// their number: each stands for a request that is open on the other instance, and counts against the limits there.
func (s *redisSession) acceptLocked(m message) {
	reply := func(kind string, body []byte) {
		// If the reply is lost, the caller notices the silence.
		_, _ = s.publish(instanceChannel+m.From, message{Kind: kind, ID: m.ID, body: body})
	}
	fromSelf := m.From == s.address
	notOwned := m.Tenant != "" && s.owned[m.Tenant] == nil
	switch {
	case fromSelf, notOwned:
		s.tasks.Go(func() { reply(kindMoved, nil) })
	case m.Kind == kindWho:
		s.tasks.Go(func() { reply(kindAnswer, nil) })
	case m.Brief:
		s.tasks.Go(func() { reply(kindAnswer, s.handler.Answer(s.ctx, m.body, ignoreProgress)) })
	case m.Kind == kindCall:
		c := s.addConversationLocked(m.ID, m.From)
		progress := ignoreProgress
		if m.WantsProgress {
			queue := newProgressQueue()
			progress = queue.add
			// One goroutine publishes the reports, and waits for Redis to take each, so they stay in order.
			s.tasks.Go(func() { queue.forward(c.ctx, func(report []byte) { reply(kindProgress, report) }) })
		}
		s.tasks.Go(func() {
			defer c.finish()
			reply(kindAnswer, s.handler.Answer(c.ctx, m.body, progress))
		})
	default: // kindOpen
		c := s.addConversationLocked(m.ID, m.From)
		s.tasks.Go(func() {
			reply(kindAnswer, nil)
			s.handler.Adopt(m.body, &remoteSocket{conversation: c})
		})
	}
}
