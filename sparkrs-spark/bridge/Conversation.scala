// One task. The worker leads: it asks for what it reads, so neither side writes to a full pipe that
// the other does not drain.
package org.apache.spark.sparkrs

import java.io.IOException

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.storage.RDDBlockId

object Conversation {
  /** The bucket of a task's last record, which holds its counts, updates and reports. */
  val Output: Int = -1

  /** The job property that lists the broadcasts that the driver still has. */
  val LiveBroadcasts = "sparkrs.broadcasts"
}

/** The blocks that the worker puts, with its requests served in between. */
final class Conversation(stage: StageRDD, partitions: Range, context: TaskContext) extends Iterator[(Int, Array[Byte])] {
  private val worker = Worker.take(stage.program, stage.code.id, context)
  private val pipe = worker.pipe
  private val env = SparkEnv.get
  private var ended = false

  start()

  private def start(): Unit = {
    val live = context.getLocalProperty(Conversation.LiveBroadcasts).split(' ').filter(_.nonEmpty).map(_.toLong)
    for (id <- worker.broadcasts.toSet -- live -- stage.inputs.broadcasts.map(_._1)) {
      worker.broadcasts -= id
      talk(pipe.write(Tag.Release, id))
    }
    for ((id, broadcast) <- stage.inputs.broadcasts if worker.broadcasts.add(id)) {
      val bytes = broadcast.value
      talk(pipe.write(Tag.Share, id, bytes))
    }
    if (worker.stage != stage.code.id) {
      val bytes = stage.code.bytes
      worker.stage = stage.code.id
      talk(pipe.write(Tag.Stage, bytes))
    }
    // Spark counts attempts from 0 again when it resubmits a stage, and files are named by theirs.
    talk(pipe.send(Tag.Task, partitions.start, partitions.end, 1000 * context.stageAttemptNumber() + context.attemptNumber()))
  }

  override def hasNext: Boolean = !ended

  @annotation.tailrec
  override def next(): (Int, Array[Byte]) = talk(pipe.tag()) match {
    case Tag.Put => talk(pipe.int() -> pipe.bytes())
    case Tag.Fetch => fetch(); next()
    case Tag.Keep => keep(); next()
    case Tag.Kept => kept(); next()
    case Tag.Done =>
      val (rows, bytes, output) = talk((pipe.long(), pipe.long(), pipe.bytes()))
      context.taskMetrics().inputMetrics.incRecordsRead(rows)
      context.taskMetrics().inputMetrics.incBytesRead(bytes)
      ended = true
      worker.release()
      Conversation.Output -> output
    case _ =>
      val (mayPass, partition, message, error) = talk((pipe.flag(), pipe.int(), pipe.text(), pipe.bytes()))
      worker.release()
      fail(message, error, mayPass, partition)
  }

  private def fail(message: String, error: Array[Byte], mayPass: Boolean, partition: Int): Nothing = {
    context.killTaskIfInterrupted()
    throw new WorkerFailure(message, error, mayPass, partition, context.attemptNumber() + 1)
  }

  /** Uses the pipe, which breaks only if the process has ended. */
  private def talk[T](exchange: => T): T =
    try exchange
    catch {
      case _: IOException =>
        val host = env.blockManager.blockManagerId.host
        fail(s"the worker process on $host ${worker.obituary()}", Array.empty, true, partitions.start)
    }

  /** A lost map output throws Spark's own exception here, and Spark computes it again. */
  private def fetch(): Unit = {
    val (id, from, until, part, parts) = talk((pipe.long(), pipe.int(), pipe.int(), pipe.long(), pipe.long()))
    val shuffle = stage.inputs.shuffles(id)
    val (firstMap, endMap) = ((shuffle.maps * part / parts).toInt, (shuffle.maps * (part + 1) / parts).toInt)
    if (firstMap < endMap) {
      val metrics = context.taskMetrics().createTempShuffleReadMetrics()
      val handle = shuffle.dependency.shuffleHandle
      val reader = env.shuffleManager.getReader[Int, Array[Byte]](handle, firstMap, endMap, from, until, context, metrics)
      reader.read().foreach(record => talk(pipe.write(Tag.Block, record._1, record._2)))
    }
    talk(pipe.send(Tag.End))
  }

  private def cachePlace(): (CacheRDD, Int) = talk(stage.inputs.caches(pipe.long()) -> pipe.int())

  private def keep(): Unit = {
    val (cache, partition) = cachePlace()
    val blocks = pipe.blocks()
    // A stage that is computed again after a loss may name a cache that has been released since.
    val kept = cache.getStorageLevel.isValid &&
      env.blockManager.putIterator(RDDBlockId(cache.id, partition), blocks, cache.getStorageLevel)
    talk {
      blocks.foreach(_ => ())
      pipe.send(if (kept) Tag.Done else Tag.Failed)
    }
  }

  private def kept(): Unit = {
    val (cache, partition) = cachePlace()
    val found = env.blockManager.get[Array[Byte]](RDDBlockId(cache.id, partition))
    found.foreach(_.data.foreach(block => talk(pipe.write(Tag.Block, 0, block))))
    talk(pipe.send(Tag.End))
  }
}
